"""Turns the SDK's writes of all of an instance's runtime properties into writes of the keys that it has changed.

So writers of different keys do not conflict. What was read is remembered here, as the manager may be restarted.
"""
import collections
import json
import threading
import uuid

from .link import Response

# The manager adds this field to the instances of the operation's own deployment.
DIGESTS = 'cfy_go_digests'
VERSIONS_KEPT = 16
CONFLICT = 409

Reading = collections.namedtuple('Reading', 'state texts digests')


def texts_of(properties):
    return {key: json.dumps(value, sort_keys=True) for key, value in properties.items()}


class Instances:
    def __init__(self, link):
        self._link = link
        self._readings = collections.defaultdict(collections.OrderedDict)
        # The manager knows only its last write again, so there is one at a time.
        self._lock = threading.RLock()
        # These are the conflicts that no later write has resolved, by instance.
        self.conflicts = {}

    def read(self, uri):
        return self._remember(self._link.send('GET', uri))

    def _remember(self, response):
        if response.status != 200 or DIGESTS.encode() not in response.body:
            return response
        document = json.loads(response.body.decode())
        with self._lock:
            for instance in document.get('items', [document]):
                versions = self._readings[instance['id']]
                versions.pop(instance['version'], None)
                versions[instance['version']] = Reading(
                    instance['state'], texts_of(instance['runtime_properties']), instance.pop(DIGESTS))
                if len(versions) > VERSIONS_KEPT:
                    versions.popitem(last=False)
        return response._replace(body=json.dumps(document).encode())

    def write(self, uri, instance, update, force):
        with self._lock:
            version = update.get('version')
            reading = None if force else self._reading(instance, version)
            if not reading:
                self.read(uri.partition('?')[0])
                if not self._readings.get(instance):  # it is another deployment's
                    return self._link.send_json('PATCH', uri, update)
                newest = next(reversed(self._readings[instance]))
                reading = self._reading(instance, newest if force else version)
            if not reading:
                message = 'node instance {} is at version {}, not {}'.format(instance, newest, version)
                return Response(CONFLICT, {}, json.dumps({'error_code': 'conflict_error', 'message': message}).encode())
            response = self._link.send_json('PATCH', uri, self._change(reading, update))
            if response.status == CONFLICT:
                self.conflicts[instance] = json.loads(response.body.decode())['conflict']
            elif response.status == 200:
                self.conflicts.pop(instance, None)
            return self._remember(response)

    def _reading(self, instance, version):
        """Some plugins send the version that they have read, and others the one after it."""
        versions = self._readings.get(instance, {})
        return versions.get(version) or versions.get(int(version or 0) - 1)

    @staticmethod
    def _change(reading, update):
        change = {name: value for name, value in update.items() if name not in ('runtime_properties', 'version')}
        if change.get('state') == reading.state:
            del change['state']
        properties = update.get('runtime_properties')
        if properties is not None:
            texts = texts_of(properties)
            change['set'] = {key: properties[key] for key in texts if texts[key] != reading.texts.get(key)}
            change['unset'] = [key for key in reading.texts if key not in texts]
            change['read'] = {key: reading.digests.get(key, '') for key in list(change['set']) + change['unset']}
        change['id'] = uuid.uuid4().hex
        return change
