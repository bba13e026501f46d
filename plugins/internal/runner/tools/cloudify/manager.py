"""The part of the manager's REST client that an operation can reach."""
from cloudify import _bridge
from cloudify.exceptions import HttpException, NonRecoverableError
from cloudify.state import Parameters as Item, ctx
from cloudify_rest_client.exceptions import CloudifyClientError


class _Partial(object):
    def __getattr__(self, name):
        if name.startswith('_'):
            raise AttributeError(name)
        raise NonRecoverableError(
            '%s%s of the REST client is not supported by cfy-go; it has secrets, and get of '
            'the nodes and node_instances that ctx reaches' % (self._prefix, name))


class _Secrets(_Partial):
    _prefix = 'secrets.'

    def get(self, key):
        try:
            return Item(key=key, value=_bridge.ask('secret.get', key=key))
        except HttpException:
            raise CloudifyClientError('there is no secret ' + key, 404)

    def create(self, key, value, update_if_exists=False, **_):
        try:
            self.get(key)
        except CloudifyClientError:
            update_if_exists = True
        if not update_if_exists:
            raise CloudifyClientError('the secret %s exists already' % key, 409)
        _bridge.ask('secret.set', key=key, value=value)
        return Item(key=key, value=value)

    def update(self, key, value, **_):
        self.get(key)
        return self.create(key, value, True)

    patch = update

    def delete(self, key):
        self.get(key)
        _bridge.ask('secret.delete', key=key)


def _reach(name, matches):
    """Finds a subject among the operation's own and all that they relate to."""
    queue = [ctx._known[instance.id] for instance in ctx._own]
    seen = set(queue)
    for subject in queue:
        if matches(subject):
            return subject
        for link in subject.instance.relationships:
            if link.target not in seen:
                seen.add(link.target)
                queue.append(link.target)
    raise CloudifyClientError('no relationship leads from this operation to ' + name, 404)


class _Instances(_Partial):
    _prefix = 'node_instances.'

    def get(self, node_instance_id, **_):
        found = _reach(node_instance_id, lambda subject: subject.instance.id == node_instance_id)
        return Item(id=found.instance.id, node_id=found.node.id, deployment_id=ctx.deployment.id,
                    index=found.instance.index, runtime_properties=dict(found.instance.runtime_properties))


class _Nodes(_Partial):
    _prefix = 'nodes.'

    def get(self, deployment_id, node_id, **_):
        found = _reach(node_id, lambda subject: (ctx.deployment.id, subject.node.id) == (deployment_id, node_id))
        return Item(vars(found.node), deployment_id=deployment_id)


class _Client(_Partial):
    _prefix = ''
    secrets, node_instances, nodes = _Secrets(), _Instances(), _Nodes()


def get_rest_client(*_, **__):
    return _Client()
