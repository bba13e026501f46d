"""Runs a blueprint's Python code and reports how it ended.

Arguments: ENTRY FILE [ARG...]. ENTRY is empty for a script, "program" for a
script whose #! line counts, or task:NAME, module_task:PATH or operation:PATH.

This file and the cloudify package work under Python 2.7 and 3.5 or later.
"""
import importlib
import inspect
import os
import sys
import traceback
import types

from cloudify import _bridge, _dialect, state
from cloudify.exceptions import NonRecoverableError, OperationRetry, RecoverableError

TOOLS = os.path.dirname(os.path.abspath(__file__))


def evaluate(path, name):
    module = types.ModuleType(name)
    module.__file__ = path
    sys.modules[name] = module
    exec(_dialect.compile_file(path), module.__dict__)
    return module


def function_of(module, name):
    function = getattr(module, name, None)
    if not callable(function):
        raise NonRecoverableError('there is no function ' + name)
    return function


def imported(path):
    module, name = path.rsplit('.', 1)
    try:
        return function_of(importlib.import_module(module), name)
    except ImportError as error:
        raise NonRecoverableError('%s (in %s)' % (error, sys.executable))


def takes_ctx(function):
    spec = (getattr(inspect, 'getfullargspec', None) or inspect.getargspec)(function)
    return 'ctx' in spec[0] or spec[2] is not None


def run(kind, name, path):
    if kind == 'operation':
        sys.path.insert(0, path)
        function, inputs = imported(name), dict(state.ctx_parameters)
        if takes_ctx(function):
            inputs['ctx'] = state.current_ctx.get_ctx()
        return function(**inputs)
    if kind in ('task', 'module_task'):
        from cloudify import _fabric
        _fabric.install()
        function = function_of(evaluate(path, 'tasks'), name) if kind == 'task' else imported(name)
        return _fabric.call(function, state.ctx_parameters.get('task_properties') or {})
    evaluate(path, '__main__')


def report(error):
    frames = [f for f in traceback.extract_tb(sys.exc_info()[2]) if not f[0].startswith(TOOLS)]
    message, after = _bridge.text(error), getattr(error, 'retry_after', None)
    if isinstance(error, OperationRetry) or isinstance(error, RecoverableError) and after is not None:
        kind = 'retry'
    elif isinstance(error, (NonRecoverableError, SyntaxError)):
        kind = 'fatal'
    else:
        kind = 'recoverable'
    if not isinstance(error, (NonRecoverableError, RecoverableError, _bridge.Conflict)):
        message = '%s: %s' % (type(error).__name__, message)
        sys.stderr.write(''.join(['Traceback (most recent call last):\n'] + traceback.format_list(frames) +
                                 traceback.format_exception_only(type(error), error)))
        if frames:
            message += ' (%s, line %d)' % (os.path.basename(frames[-1][0]), frames[-1][1])
    _bridge.ask('finish', kind=kind, message=message or type(error).__name__, retry_after=after)


def main():
    kind, _, name = sys.argv[1].partition(':')
    path = sys.argv[2]
    # Python 2 empties a module that nothing refers to.
    keep = sys.modules['__main__']  # noqa: F841
    try:
        _dialect.settle(path, honour_shebang=kind == 'program')
        del sys.argv[:2]
        try:
            result = run(kind, name, path)
        finally:
            state.current_ctx.flush()
        if result is not None:
            _bridge.ask('finish', kind='result', result=result)
    except Exception as error:
        report(error)
        sys.exit(1)
