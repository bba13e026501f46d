"""Fabric 1's functions and Fabric 2's connection, on the operation's SSH link."""
import contextlib
import glob
import os
import posixpath
import re
import shutil
import subprocess
import sys
import tempfile
import types

from cloudify import _bridge
from cloudify.exceptions import NonRecoverableError, RecoverableError
from cloudify.state import ctx

LOGIN = ('host_string', 'user', 'port', 'key', 'key_filename', 'password', 'sudo_password', 'gateway', 'connect_kwargs')


class _Env(dict):
    __setattr__ = dict.__setitem__

    def __getattr__(self, name):
        if name not in self:
            raise AttributeError(name)
        return self[name]


env = _Env(cwd='', lcwd='', command_prefixes=[], hidden=(), warn_only=False, ok_ret_codes=[0], shell_env={})
_first_login = {}


def _quote(text):
    return "'" + text.replace("'", "'\\''") + "'"


def _path(path):
    """Quotes a path, all but the ~ that leads it."""
    home = re.match(r'~\w*(/|$)', path)
    return home.group() + _quote(path[home.end():]) if home else _quote(path)


def _login():
    return dict((key, env[key]) for key in LOGIN if env.get(key))


def _ask(method, **args):
    return _bridge.ask(method, env=None if _login() == _first_login else _login(), **args)


class CommandFailed(RecoverableError):
    def __init__(self, result):
        self.result = result
        tail = '\n'.join((result.stderr or result.stdout).strip().splitlines()[-10:])
        RecoverableError.__init__(self, '`%s` exited with code %d: %s' % (result.command, result.return_code, tail))


class Result(type(u'')):
    """A command's output, with the attributes that Fabric 1 and 2 give it."""

    def __new__(cls, command, code, stdout, stderr):
        self = super(Result, cls).__new__(cls, stdout.strip())
        self.command, self.stdout, self.stderr = command, stdout.strip(), stderr.strip()
        self.return_code = self.exited = code
        self.succeeded = self.ok = code in env.ok_ret_codes
        self.failed = not self.ok
        return self

    def checked(self, warn):
        if self.failed and not (warn or env.warn_only):
            raise CommandFailed(self)
        return self


class Result2(Result):
    def __new__(cls, command, code, stdout, stderr):
        self = Result.__new__(cls, command, code, stdout, stderr)
        self.stdout, self.stderr = stdout, stderr
        return self

    def __bool__(self):
        return self.ok

    __nonzero__ = __bool__


def _hides(*names):
    return any(name in env.hidden for name in names + ('everything',))


def _in_context(command, folder):
    steps = ['export %s=%s' % (name, _quote(_bridge.text(value))) for name, value in sorted(env.shell_env.items())]
    steps += ['cd ' + _path(folder)] if folder else []
    return ' && '.join(steps + env.command_prefixes + [command])


def _execute(command, kind, as_root=False, user=None):
    answer = _ask('ssh.run', command=_in_context(command, env.cwd), sudo=as_root, user=user or env.get('sudo_user'),
                  shown='' if _hides('running', 'commands') else command,
                  hide_stdout=_hides('stdout', 'out', 'output', 'both', 'commands'), hide_stderr=_hides('stderr', 'err', 'output', 'both'))
    return kind(command, answer['code'], answer['stdout'], answer['stderr'])


@contextlib.contextmanager
def settings(*managers, **changes):
    if managers:
        with managers[0], settings(*managers[1:], **changes):
            yield
        return
    before = dict((key, env[key]) for key in changes if key in env)
    env.update(changes)
    try:
        yield
    finally:
        for key in changes:
            env.pop(key, None)
        env.update(before)


def cd(path):
    return settings(cwd=path if path.startswith('~') else posixpath.join(env.cwd, path))


def lcd(path):
    return settings(lcwd=os.path.join(env.lcwd, os.path.expanduser(path)))


def prefix(command):
    return settings(command_prefixes=env.command_prefixes + [command])


def path(folder, behavior='append'):
    return prefix('export PATH="%s"' % {'append': '$PATH:%s', 'prepend': '%s:$PATH', 'replace': '%s'}[behavior] % folder)


def shell_env(**variables):
    return settings(shell_env=dict(env.shell_env, **variables))


def hide(*groups):
    return settings(hidden=env.hidden + groups)


def show(*groups):
    return settings(hidden=tuple(group for group in env.hidden if group not in groups))


def warn_only():
    return settings(warn_only=True)


def quiet():
    return settings(hide('everything'), warn_only=True)


def run(command, shell=True, pty=True, combine_stderr=None, quiet=False, warn_only=False, **options):
    with hide(*['everything'] if quiet else []):
        return _execute(command, Result, options.get('as_root', False), options.get('user')).checked(quiet or warn_only)


def sudo(command, *args, **options):
    return run(command, *args, as_root=True, **options)


def local(command, capture=False, shell=None):
    pipe = subprocess.PIPE if capture else None
    process = subprocess.Popen(_in_context(command, env.lcwd), shell=True, executable=shell, stdout=pipe, stderr=pipe)
    out, err = [_bridge.text(data or b'') for data in process.communicate()]
    return Result(command, process.returncode, out, err).checked(False)


class _Paths(list):
    succeeded, failed = True, ()


def _silently(command, as_root=False):
    with settings(hide('everything'), warn_only=False):
        return run(command, as_root=as_root)


def _upload(source, name, target, as_root, mode):
    staged = _ask('ssh.put', local=os.path.abspath(source))
    script = 'to=%s; [ ! -d "$to" ] || to=${to%%/}/%s; cat %s >"$to"' % (_path(target or '.'), _quote(name), _quote(staged))
    if mode is not None:
        script += ' && chmod %s "$to"' % ('%o' % (mode & 0o7777) if isinstance(mode, int) else _quote(mode))
    script += ' && printf "\\n%%s" "$to"; code=$?; rm -f %s; exit $code' % _quote(staged)
    return _silently('(%s)' % script, as_root).splitlines()[-1]


def put(local_path=None, remote_path=None, use_sudo=False, mirror_local_mode=False, mode=None, **_):
    if hasattr(local_path, 'read'):
        with tempfile.NamedTemporaryFile(dir=_bridge.run_folder()) as copy:
            local_path.seek(0)
            data = local_path.read()
            copy.write(data if isinstance(data, bytes) else data.encode('utf-8'))
            copy.flush()
            return _Paths([_upload(copy.name, 'file', remote_path, use_sudo, mode)])
    pattern = os.path.join(env.lcwd, os.path.expanduser(local_path or '.'))
    sources, written = [pattern] if os.path.exists(pattern) else sorted(glob.glob(pattern)), _Paths()
    if not sources:
        raise NonRecoverableError('put: there is no file ' + pattern)
    for source in sources:
        name = os.path.basename(source.rstrip('/'))
        if not os.path.isdir(source):
            written.append(_upload(source, name, remote_path, use_sudo, os.stat(source).st_mode if mirror_local_mode else mode))
            continue
        folder = posixpath.join(remote_path or '.', name)
        _silently('mkdir -p ' + _path(folder), use_sudo)
        for child in sorted(os.listdir(source)):
            written += put(os.path.abspath(os.path.join(source, child)), folder, use_sudo, mirror_local_mode, mode)
    return written


def get(remote_path, local_path=None, use_sudo=False, **_):
    remote_path = posixpath.join(env.cwd, remote_path)
    source = remote_path[2:] if remote_path.startswith('~/') else remote_path
    with tempfile.NamedTemporaryFile() as copy:
        _ask('ssh.get', remote=source, local=copy.name, sudo=use_sudo)
        if hasattr(local_path, 'write'):
            data = copy.read()
            local_path.write(_bridge.text(data) if hasattr(local_path, 'encoding') else data)
            return _Paths()
        target = os.path.join(env.lcwd, os.path.expanduser(local_path or '.'))
        if os.path.isdir(target):
            target = os.path.join(target, posixpath.basename(source))
        shutil.copyfile(copy.name, target)
    return _Paths([os.path.abspath(target)])


def exists(path, use_sudo=False, verbose=False):
    return run('test -e ' + _path(path), quiet=True, as_root=use_sudo).ok


def contains(filename, text, exact=False, use_sudo=False, escape=True, **_):
    flags = ('-F' if escape else '-E') + (' -x' if exact else '')
    return run('grep -q %s -e %s %s' % (flags, _quote(text), _path(filename)), quiet=True, as_root=use_sudo).ok


def append(filename, text, use_sudo=False, partial=False, **_):
    for line in text if isinstance(text, (list, tuple)) else [text]:
        if not line or '\n' in line or not contains(filename, line, not partial, use_sudo):
            _silently("printf '%%s\\n' %s >>%s" % (_quote(line), _path(filename)), use_sudo)


def sed(filename, before, after, limit='', use_sudo=False, backup='.bak', flags='', **_):
    limit, before, after = [part.replace('/', '\\/') for part in (limit, before, after)]
    program = '%ss/%s/%s/%sg' % ('/%s/ ' % limit if limit else '', before, after, flags)
    return run('sed -i%s -E -e %s %s' % (_quote(backup), _quote(program), _path(filename)), as_root=use_sudo)


def abort(message):
    raise RecoverableError(message)


def warn(message):
    ctx.logger.warning('%s', message)


def puts(text, **_):
    ctx.logger.info('%s', text)


def task(function=None, **_):
    return function or task


def connected_task(function=None, **_):
    if function is None:
        return connected_task
    function.takes_connection = True
    return function


class Connection(object):
    """Fabric 2's connection: the operation's own, or with a host another one."""

    cd, prefix = staticmethod(cd), staticmethod(prefix)

    def __init__(self, host=None, user=None, port=None, connect_kwargs=None, **_):
        self.host, self.user, self.port = host or env.host, user or env.user, port or env.port
        self._login = dict(host_string=host, user=self.user, port=port) if host else {}
        if connect_kwargs:
            self._login.update(connect_kwargs=connect_kwargs, key=None, key_filename=None)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def open(self):
        pass

    close = open

    def run(self, command, hide=None, warn=False, env=None, as_root=False, user=None, **_):
        hidden = ('everything',) if hide is True else (hide,)
        with settings(shell_env(**env or {}), hidden=hidden, **self._login):
            return _execute(command, Result2, as_root, user).checked(warn)

    def sudo(self, command, **options):
        return self.run(command, as_root=True, **options)

    def local(self, command, warn=False, **_):
        with settings(warn_only=warn):
            result = local(command, capture=True)
        return Result2(command, result.return_code, result.stdout, result.stderr)

    def put(self, local, remote=None, preserve_mode=True):
        with settings(**self._login):
            return _Env(local=local, remote=put(local, remote, mirror_local_mode=preserve_mode)[0])

    def get(self, remote, local=None, **_):
        with settings(**self._login):
            return _Env(remote=remote, local=(get(remote, local) or [local])[0])


def _module(name, **members):
    module = sys.modules[name] = types.ModuleType(name)
    vars(module).update(members, __path__=[], __all__=list(members))
    parent, _, child = name.rpartition('.')
    if parent:
        setattr(sys.modules[parent], child, module)


def install():
    """Makes Fabric's modules importable. Only tasks get them."""
    env.update((key, value) for key, value in _bridge.ask('ssh.settings').items() if key != 'shell_env')
    _first_login.update(_login())
    api = dict((name, globals()[name]) for name in (
        'abort cd env get hide lcd local path prefix put puts quiet run settings shell_env show sudo task warn warn_only').split())
    for name in ('fabric', 'fabric2', 'invoke'):
        _module(name, task=connected_task, Connection=Connection, UnexpectedExit=CommandFailed)
    for name in ('api', 'context_managers', 'decorators', 'operations', 'state', 'utils'):
        _module('fabric.' + name, **api)
    _module('fabric.contrib')
    _module('fabric.contrib.files', append=append, contains=contains, exists=exists, sed=sed)
    _module('invoke.exceptions', UnexpectedExit=CommandFailed)


def call(function, properties):
    if getattr(function, 'takes_connection', False):
        return function(Connection(), **properties)
    return function(**properties)
