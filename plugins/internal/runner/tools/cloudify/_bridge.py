"""Carries requests to the operation, through the run's private folder."""
import errno
import itertools
import json
import os

from cloudify.exceptions import HttpException, NonRecoverableError, RecoverableError
from cloudify_rest_client.exceptions import CloudifyClientError

_numbers = itertools.count(1)


class Conflict(CloudifyClientError):
    def __init__(self, message, instance):
        self.instance = instance
        CloudifyClientError.__init__(self, message, 409)


def text(value):
    if isinstance(value, bytes):
        return value.decode('utf-8', 'replace')
    try:
        return u'%s' % (value,)
    except UnicodeError:
        return str(value).decode('utf-8', 'replace')


def _plain(value):
    if isinstance(value, bytes):
        return text(value)
    if type(value).__name__ in ('dict_keys', 'dict_values', 'dict_items', 'map', 'filter', 'zip', 'range'):
        return list(value)  # lists in Python 2
    raise TypeError('a %s is not a JSON value' % type(value).__name__)


def encode(value):
    return json.dumps(value, default=_plain, allow_nan=False)


def run_folder():
    folder = os.environ.get('CTX_SOCKET_URL', '')[len('file://'):]
    try:
        os.kill(int(os.environ['CTX_OWNER']), 0)
    except KeyError:
        folder = ''
    except OSError as error:
        if error.errno != errno.EPERM:
            folder = ''
    if not folder or not os.path.exists(folder + '/calls'):
        raise RuntimeError('no running operation can be reached by this user from this environment')
    return folder


def ask(method, **args):
    request = b'python\0' + encode(dict(args, method=method)).encode('ascii')
    folder, name = run_folder(), '%d.%d' % (os.getpid(), next(_numbers))
    question, answer = '%s/q.%s' % (folder, name), '%s/a.%s' % (folder, name)
    with open(question, 'wb') as out:
        out.write(request)
    os.mkfifo(answer)
    # Under sudo, the folder's owner must still be able to use these files.
    os.chmod(question, 0o666)
    os.chmod(answer, 0o666)
    with open(folder + '/calls', 'r+b', 0) as calls:
        calls.write(name.encode('ascii') + b'\n')
    with open(answer, 'rb') as pipe:
        reply = pipe.read()
    if not reply:
        raise RecoverableError('the operation ended before it answered')
    reply = json.loads(text(reply))
    if 'error' not in reply:
        return reply['result']
    if reply['kind'] == 'conflict':
        raise Conflict(reply['error'], reply['instance'])
    if reply['kind'] == 'missing':
        raise HttpException(args.get('resource_path'), 404, reply['error'])
    raise (NonRecoverableError if reply['kind'] == 'fatal' else RecoverableError)(reply['error'])
