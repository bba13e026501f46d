import json
import os
import types
import urllib.parse

import requests


class Record(dict):
    __getattr__ = dict.get


class ClientError(Exception):
    def __init__(self, status, body):
        super().__init__('{}: {}'.format(status, body.decode()))
        self.status_code = status


def download(method, path, body=None, **query):
    url = 'https://{}{}?{}'.format(os.environ['REST_HOST'], path, urllib.parse.urlencode(query))
    status, answer = requests.Session().request(method, url, body)
    if status >= 300:
        raise ClientError(status, answer)
    return answer


def call(method, path, body=None, **query):
    return Record(json.loads(download(method, '/api/v3.1' + path, body, **query) or '{}'))


def get_rest_client():
    def listing(path):
        return lambda **query: [Record(item) for item in call('GET', path, **query)['items']]
    group = types.SimpleNamespace
    http = group(api_version='v3.1', get=lambda path, params={}: call('GET', path, **params))
    return group(
        _client=http,
        manager=group(get_version=lambda: json.loads(download('GET', '/api/version'))),
        node_instances=group(list=listing('/node-instances')),
        nodes=group(get=lambda deployment, id: listing('/nodes')(deployment_id=deployment, id=id)[0]),
        sites=group(create=lambda name, location: call('PUT', '/sites/' + name, {'location': location})),
        deployments=group(
            create=lambda blueprint, id, inputs: call(
                'PUT', '/deployments/' + id, {'blueprint_id': blueprint, 'inputs': inputs}),
            set_site=lambda id, name: call('POST', '/deployments/{}/set-site'.format(id), {'site_name': name})),
        executions=group(
            list=listing('/executions'), get=lambda id: call('GET', '/executions/' + id),
            start=lambda deployment, workflow, **more: call(
                'POST', '/executions', dict(more, deployment_id=deployment, workflow_id=workflow))),
        events=group(list=listing('/events')),
        secrets=group(get=lambda key: Record(json.loads(download('GET', '/api/' + http.api_version + '/secrets/' + key))),
                      create=lambda key, value: call('PUT', '/secrets/' + key, {'value': value})),
        tokens=group(create=lambda: call('POST', '/tokens', {'description': ''})),
        users=group(list=listing('/users')),
        evaluate=group(functions=lambda deployment, context, payload: call(
            'POST', '/evaluate/functions', {'deployment_id': deployment, 'context': context, 'payload': payload})))
