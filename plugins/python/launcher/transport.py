"""Carries what the SDK sends through the library requests to the manager."""
import http.client
import io
import json
import re
import urllib.parse

from .instances import Instances
from .link import Link, Response

# The SDK takes this for the manager's name. No resolver knows it.
HOST = 'cfy-go.invalid'

API = r'/api/v[\d.]+'
PASSED_HEADERS = ('Content-Type', 'Tenant', 'Range')

# Each process sets this for itself.
current = None


class Transport:
    """It is an adapter in the sense of requests."""

    def __init__(self, order):
        self.link = Link(order)
        self.instances = Instances(self.link)

    def send(self, request, **_):
        import requests
        answer = self._route(request, read_body(request.body))
        response = requests.Response()
        response.request, response.url = request, request.url
        response.status_code, response.reason = answer.status, http.client.responses.get(answer.status, '')
        response.headers.update(answer.headers.items())
        response.headers['Content-Length'] = str(len(answer.body))
        response.raw = io.BytesIO(answer.body)
        return response

    def _route(self, request, body):
        uri, address = request.path_url, urllib.parse.urlsplit(request.url)
        instances = re.fullmatch(API + '/node-instances(?:/([^/]+))?', address.path)
        if request.method == 'POST' and re.fullmatch(API + '/events', address.path):
            self.link.post_events(uri, body)
            return Response(204, {}, b'')
        if request.method == 'GET' and instances:
            return self.instances.read(uri)
        if request.method == 'PATCH' and instances and instances.group(1):
            force = 'force=true' in address.query.lower()
            return self.instances.write(uri, urllib.parse.unquote(instances.group(1)), json.loads(body.decode()), force)
        headers = {name: request.headers[name] for name in PASSED_HEADERS if name in request.headers}
        return self.link.send(request.method, uri, body, headers)

    def close(self):
        pass


def read_body(body):
    """Returns bytes, as a request may have to be sent again."""
    if hasattr(body, 'read'):
        body = body.read()
    if isinstance(body, str):
        return body.encode()
    if body is None or isinstance(body, bytes):
        return body
    return b''.join(read_body(chunk) for chunk in body)
