"""Lets a module that defines workflows beside its operations be imported."""
from cloudify.exceptions import NonRecoverableError


class _Refused(object):
    def __getattr__(self, name):
        if name.startswith('__'):
            raise AttributeError(name)
        raise NonRecoverableError('cloudify.workflows is not supported: cfy-go runs no workflows written in Python')


ctx = parameters = _Refused()
