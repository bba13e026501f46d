"""Lets a module that defines workflows beside its operations be imported."""
from cloudify.exceptions import NonRecoverableError


class _Refused(object):
    def __getattr__(self, name):
        if name.startswith('__'):
            raise AttributeError(name)
        raise NonRecoverableError('cloudify.workflows is not supported: it is for a workflow, and this is an operation')


ctx = parameters = _Refused()
