import importlib

from .exceptions import NonRecoverableError


def get_func(name):
    module, _, function = name.rpartition('.')
    try:
        return getattr(importlib.import_module(module), function)
    except AttributeError:
        raise NonRecoverableError("{} has no function named '{}'".format(module, function))
