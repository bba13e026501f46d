"""Names what a workflow asks for, so that the manager knows it again when the function is run again."""
import collections
import hashlib
import json
import re
import threading
import urllib.parse

from .instances import Instances
from .link import Link
from .transport import Transport

# The manager answers a request with this header from its record, if it has seen the key.
KEY_HEADER = 'Cfy-Go-Step'


class Keys:
    """A key tells what is asked for, and for the how-manyth time."""

    def __init__(self):
        self._counts = collections.Counter()
        self._lock = threading.Lock()

    def next(self, *what):
        digest = hashlib.sha256(json.dumps(what, sort_keys=True).encode()).hexdigest()[:24]
        with self._lock:
            self._counts[digest] += 1
            return '{}-{}'.format(digest, self._counts[digest])

    def of_request(self, method, uri, body):
        address = urllib.parse.urlsplit(uri)
        if method == 'POST' and re.search('/deployment-modifications$', address.path):
            # Its counts may follow from ones that it has changed itself.
            return self.next('modification', sorted(json.loads(body.decode()).get('nodes') or {}))
        query = sorted(urllib.parse.parse_qsl(address.query))
        return self.next(method, address.path, query, hashlib.sha256(body or b'').hexdigest())


class KeyedLink(Link):
    """Gives its thread's key to the request that does what the SDK has asked for, and not to a read before that."""

    def __init__(self, order):
        super().__init__(order)
        self.wanted = threading.local()

    def send(self, method, uri, body=None, headers=None):
        if getattr(self.wanted, 'method', None) == method:
            headers = dict(headers or {}, **{KEY_HEADER: self.wanted.key})
        return super().send(method, uri, body, headers)


class KeyedTransport(Transport):
    def __init__(self, order):
        self.link = KeyedLink(order)
        self.instances = Instances(self.link)
        self.keys = Keys()

    def _route(self, request, body):
        wanted, uri = self.link.wanted, request.path_url
        if uri.startswith('/api/') and not (request.method == 'POST' and uri.endswith('/events')):
            wanted.method, wanted.key = request.method, self.keys.of_request(request.method, uri, body)
        try:
            return super()._route(request, body)
        finally:
            wanted.method = None
