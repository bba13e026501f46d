"""What Python code knows as ctx."""
import copy
import json
import logging
import os
import shlex
import shutil
import subprocess
import sys
import tempfile

from cloudify import _bridge, _dialect
from cloudify.constants import DEPLOYMENT, NODE_INSTANCE, RELATIONSHIP_INSTANCE  # noqa: F401
from cloudify.exceptions import NonRecoverableError


class Record(object):
    def __init__(self, **fields):
        self.__dict__.update(fields)


class ReadOnly(dict):
    def _refuse(self, *args, **kwargs):
        raise NonRecoverableError('node properties are read-only: change a copy of them')

    __setitem__ = __delitem__ = update = pop = popitem = clear = _refuse

    def __reduce__(self):
        return dict, (dict(self),)

    def get_all(self):
        return dict(self)


class RuntimeProperties(dict):
    """A dict that takes the attribute `dirty`, which plugins set."""

    def get_all(self):
        return dict(self)


class Instance(object):
    def __init__(self, described, known):
        self.id, self.index = described['id'], described['index']
        self._host_ip, self._known = described.get('host_ip'), known
        self._properties, self._relationships = RuntimeProperties(), None
        self._load(described['runtime_properties'])

    def _load(self, properties):
        self._properties.clear()
        self._properties.update(properties or {})
        self._sent = self._encoded()

    def _encoded(self):
        encoded = {}
        for key, value in list(self._properties.items()):
            try:
                encoded[key] = _bridge.encode(value)
            except (TypeError, ValueError) as error:
                del self._properties[key]
                raise NonRecoverableError('runtime property %s: %s' % (key, error))
        return encoded

    def _flush(self):
        now = self._encoded()
        changed = dict((_bridge.text(k), json.loads(v)) for k, v in now.items() if self._sent.get(k) != v)
        removed = [key for key in self._sent if key not in now]
        self._sent = now
        if changed or removed:
            _bridge.ask('change', instance=self.id, set=changed, removed=removed)

    @property
    def runtime_properties(self):
        return self._properties

    @runtime_properties.setter
    def runtime_properties(self, properties):
        self._properties = RuntimeProperties(properties)

    @property
    def host_ip(self):
        if not self._host_ip:
            raise NonRecoverableError('%s has no host with a property or runtime property ip' % self.id)
        return self._host_ip

    @property
    def relationships(self):
        if self._relationships is None:
            self._relationships = [
                Record(type=link['type'], type_hierarchy=link['type_hierarchy'], target=_subject(link['target'], self._known))
                for link in _bridge.ask('relationships', instance=self.id)]
        return self._relationships

    def update(self, on_conflict=None):
        if not on_conflict:
            return self._save()
        local = copy.deepcopy(dict(self._properties))
        while True:
            self.runtime_properties = on_conflict(copy.deepcopy(local), dict(self._properties))
            try:
                return self._save()
            except _bridge.Conflict as conflict:
                if conflict.instance != self.id:
                    raise
            self.refresh(force=True)

    def _save(self):
        self._flush()
        _bridge.ask('checkpoint')

    def refresh(self, force=False):
        if not force:
            self._flush()
        _bridge.ask('refresh', instance=self.id, force=bool(force))
        self._load(_bridge.ask('runtime', instance=self.id))


def _subject(described, known):
    """Returns the one node and instance that stand for an instance id."""
    node, instance = described['node'], described['instance']
    if instance['id'] not in known:
        node = Record(**dict(node, properties=ReadOnly(node['properties'] or {})))
        known[instance['id']] = Record(node=node, instance=Instance(instance, known))
    return known[instance['id']]


class Operation(Record):
    def retry(self, message=None, retry_after=None):
        _bridge.ask('retry', message=message, retry_after=retry_after)


class Plugin(Record):
    @property
    def workdir(self):
        folder = os.path.join(os.path.expanduser('~'), '.cfy-go', 'work', *self._scope)
        if not os.path.isdir(folder):
            os.makedirs(folder, 0o700)
        return folder


class _Events(logging.Handler):
    def emit(self, record):
        _bridge.ask('log', level=record.levelno, message=_bridge.text(self.format(record)))


class CloudifyContext(object):
    def __init__(self, described):
        for name in ('type', 'execution_id', 'workflow_id', 'tenant_name', 'task_id', 'task_name'):
            setattr(self, name, described[name])
        self.blueprint, self.deployment = Record(**described['blueprint']), Record(**described['deployment'])
        self.operation = Operation(**described['operation'])
        self.plugin = Plugin(_scope=(self.tenant_name, self.deployment.id, described['plugin']['name']), **described['plugin'])
        self.tenant, self.provider_context = {'name': self.tenant_name}, {}
        self.logger = logging.getLogger('ctx')
        self.logger.setLevel(logging.DEBUG)
        self.logger.addHandler(_Events())
        self.logger.warn, self.logger.propagate = self.logger.warning, False
        self._known, self._decided = {}, False
        if self.type == NODE_INSTANCE:
            subject = _subject(described, self._known)
            self.node, self.instance = subject.node, subject.instance
        else:
            self.source, self.target = _subject(described['source'], self._known), _subject(described['target'], self._known)
        self._own = [subject.instance for subject in self._known.values()]

    def __getattr__(self, name):
        if name in ('node', 'instance'):
            raise NonRecoverableError('in a relationship operation, put source or target before node and instance')
        if name in ('source', 'target'):
            raise NonRecoverableError('ctx.source and ctx.target exist only in a relationship operation')
        raise AttributeError('ctx.%s is not supported by cfy-go' % name)

    def __call__(self, words):
        self._flush()
        printed = subprocess.check_output(['ctx'] + shlex.split(words))
        for instance in self._own:
            instance._load(_bridge.ask('runtime', instance=instance.id))
        return _bridge.text(printed)

    def _flush(self):
        for subject in list(self._known.values()):
            subject.instance._flush()

    def _decide(self, **outcome):
        if self._decided:
            raise NonRecoverableError('ctx may only abort, retry or return once')
        self._decided = True
        _bridge.ask('finish', **outcome)

    def returns(self, value):
        self._decide(kind='result', result=value)

    def abort_operation(self, message=None):
        self._decide(kind='fatal', message=message or 'the script aborted the operation')
        sys.exit(1)

    def retry_operation(self, message=None, retry_after=None):
        self._decide(kind='retry', message=message or 'the script asked for a retry', retry_after=retry_after)
        sys.exit(1)

    def send_event(self, event):
        self.logger.info('%s', event)

    def _stage(self, path, render, variables):
        if render:
            self._flush()
            variables = dict((k, v) for k, v in (variables or {}).items() if k != 'ctx')
        return _bridge.ask('resource', resource_path=path, render=render, template_variables=variables)

    def _read(self, staged):
        with open(staged, 'rb') as content:
            data = content.read()
        os.remove(staged)
        return _dialect.output(data)

    def _place(self, staged, path, target):
        target = target or os.path.join(_new_folder(), os.path.basename(path))
        shutil.copyfile(staged, target)
        os.remove(staged)
        return target

    def get_resource(self, resource_path):
        return self._read(self._stage(resource_path, False, None))

    def get_resource_and_render(self, resource_path, template_variables=None):
        return self._read(self._stage(resource_path, True, template_variables))

    def download_resource(self, resource_path, target_path=None):
        return self._place(self._stage(resource_path, False, None), resource_path, target_path)

    def download_resource_and_render(self, resource_path, target_path=None, template_variables=None):
        return self._place(self._stage(resource_path, True, template_variables), resource_path, target_path)

    def download_directory(self, directory, target_path=None):
        names = _bridge.ask('list', resource_path=directory)
        target_path = target_path or _new_folder()
        for name in names:
            target = os.path.join(target_path, os.path.relpath(name, directory))
            if not os.path.isdir(os.path.dirname(target)):
                os.makedirs(os.path.dirname(target))
            self.download_resource(name, target)
        return target_path


def _new_folder():
    return tempfile.mkdtemp(prefix=os.environ.get('CTX_DOWNLOAD_PREFIX', 'cfy-'), dir=os.environ.get('CTX_DOWNLOADS'))
