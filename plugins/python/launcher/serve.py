"""The warm interpreter. It reads orders, and forks a process for each. It never sees an operation's data."""
import contextlib
import fcntl
import gc
import importlib
import json
import os
import signal
import sys

from . import adapt, operation, workflow

# These are the folders of the processes, by their ids.
children = {}


def reap(*_):
    for pid in list(children):
        with contextlib.suppress(ChildProcessError):  # a later signal has interrupted this loop, and got there first
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                record_death(children.pop(pid), status)


def record_death(folder, status):
    """The manager reads this if the process has not reported."""
    if status == 0:
        return  # it has reported, and its folder may be a retry's by now
    if os.WIFSIGNALED(status):
        cause = 'signal {}'.format(os.WTERMSIG(status))
    else:
        cause = 'exit code {}'.format(os.WEXITSTATUS(status))
    with contextlib.suppress(OSError):  # the manager may have removed the folder
        os.symlink(cause, os.path.join(folder, 'death'))  # which appears whole, unlike a file


def preload(function):
    module = function.rpartition('.')[0]
    if module not in sys.modules:
        try:
            importlib.import_module(module)
        except BaseException:
            return  # the process meets the same error, and reports it
        if hasattr(gc, 'freeze'):
            gc.freeze()  # or each process would copy the pages that the collector visits


def fork(order, pipes):
    try:
        lock = os.open(os.path.join(order['folder'], 'lock'), os.O_WRONLY | os.O_CREAT, 0o600)
    except FileNotFoundError:
        return  # the order has been withdrawn
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        os.ftruncate(lock, 0)
        with contextlib.suppress(FileNotFoundError):
            os.remove(os.path.join(order['folder'], 'death'))  # of the process that this one repeats
        pid = os.fork()
        os.pwrite(lock, str(pid or os.getpid()).encode(), 0)  # by both, as either may be killed first
        if pid == 0:
            become_process(order, pipes)
        children[pid] = order['folder']
        reap()  # as it may have died before it was known
    except BlockingIOError:
        pass  # an earlier interpreter has got to the same order first
    finally:
        os.close(lock)


def become_process(order, pipes):
    try:
        os.setsid()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for pipe in pipes:
            pipe.close()
        (workflow if order['workflow'] else operation).run(order)
    finally:
        os._exit(0)


def main():
    del sys.path[0]  # which is the launcher's folder
    orders, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), 'w')
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    adapt.install()
    importlib.import_module('cloudify.dispatch')
    os.dup2(nothing, 2)
    signal.signal(signal.SIGCHLD, reap)
    for line in orders:
        order = json.loads(line)
        adapt.set_variables(order)
        preload(order['function'])
        fork(order, [orders, replies])
        replies.write('{}\n')
        replies.flush()


main()
