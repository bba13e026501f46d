"""One operation, in a process of its own: it asks for its work, has upstream's dispatcher run it, and reports."""
import contextlib
import json
import os
import signal
import tempfile
import traceback

from . import transport

# A result is kept in the journal until the operation has ended.
MAX_RESULT = 1 << 20


class Ended(BaseException):
    """Passes through a plugin's own handlers, but lets the dispatcher save the runtime properties."""


def end(*_):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise Ended('the operation was stopped')


def run(order):
    report(order, transport.Transport(order), perform)


def report(order, way, work):
    """Tells the manager the outcome of work."""
    transport.current = way
    # Plugins leave credentials in temporary files. TMPDIR stays, as their programs need short paths for sockets.
    os.environ['CFY_EXEC_TEMP'] = tempfile.tempdir = order['temp']
    os.environ['CFY_PROCESS_FOLDER'] = order['folder']  # by which its children are known once it has died
    os.chdir(order['temp'])
    signal.signal(signal.SIGTERM, end)
    try:
        outcome = work()
    except BaseException as error:
        outcome = describe(error)
    stopped = signal.signal(signal.SIGTERM, signal.SIG_IGN) == signal.SIG_IGN
    transport.current.link.send_json('POST', '/cfy-go/outcome', outcome)
    with contextlib.suppress(ChildProcessError):
        while stopped:  # a child that is saving its work would die of a closed pipe
            os.wait()


def perform():
    from cloudify import dispatch
    response = transport.current.link.fetch('/cfy-go/work')
    work = json.loads(response.body.decode())
    context = dict(context_of(work), resume='Cfy-Go-Repeat' in response.headers)
    if context['resume'] and not is_resumable(context['task_name']):
        return {'kind': 'unresumable'}
    handler = dispatch.OperationHandler(cloudify_context=context, args=[], kwargs=work['kwargs'])
    return {'kind': 'returned', 'result': portable(handler.handle())}


def context_of(work):
    token = transport.current.link.token
    return dict(work['context'], rest_host=[transport.HOST], rest_port=443, execution_token=token, rest_token=token)


def is_resumable(function):
    from cloudify import utils
    return getattr(utils.get_func(function), 'resumable', False)


def portable(result):
    """What a function returns must not fail an operation that has done its work."""
    try:
        text = json.dumps(result, default=str, allow_nan=False)
    except (TypeError, ValueError):
        text = json.dumps(str(result))
    if len(text) <= MAX_RESULT:
        return json.loads(text)
    log('warning', "The operation's result is larger than {} MiB, and is dropped".format(MAX_RESULT >> 20))
    return None


def describe(error):
    from cloudify import exceptions
    error = getattr(error, 'wrapped_exc', error)
    conflicts = list(transport.current.instances.conflicts.values())
    if conflicts:
        return {'kind': 'conflicted', 'conflict': conflicts[0]}
    causes = [cause for cause in getattr(error, 'causes', None) or [] if isinstance(cause, dict)]
    message = '\n'.join([str(error)] + ['Caused by {}: {}'.format(c.get('type'), c.get('message')) for c in causes])
    after = getattr(error, 'retry_after', None) if isinstance(error, exceptions.RecoverableError) else None
    if isinstance(error, exceptions.OperationRetry) or after is not None:
        message = message.replace(' [retry_after={}]'.format(after), '')
        return {'kind': 'retried', 'message': message, 'after': float(after or 0)}
    known = isinstance(error, (exceptions.NonRecoverableError, exceptions.RecoverableError, Ended))
    trace = ''.join(traceback.format_exception(type(error), error, error.__traceback__))
    log('debug' if known else 'error', '\n'.join([trace] + [c.get('traceback') or '' for c in causes]).strip())
    if not known:
        message = '{}: {}'.format(type(error).__name__, message)
    return {'kind': 'fatal' if isinstance(error, exceptions.NonRecoverableError) else 'failed', 'message': message}


def log(level, text):
    entry = {'level': level, 'message': {'text': text}}
    transport.current.link.post_events('/api/v3.1/events', json.dumps({'logs': [entry]}).encode())
