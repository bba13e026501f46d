import json
import types
import urllib.parse


class Session:
    def get_adapter(self, url):
        raise OSError('the stand-in has no network, and was asked for ' + url)

    def request(self, method, url, body=None):
        address = urllib.parse.urlsplit(url)
        prepared = types.SimpleNamespace(
            method=method, url=url, path_url=address.path + '?' + address.query, body=body and json.dumps(body),
            headers={'Content-Type': 'application/json'})
        response = self.get_adapter(url).send(prepared)
        return response.status_code, response.raw.read()
