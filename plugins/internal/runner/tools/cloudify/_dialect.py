"""Chooses between Python 2 and 3 for a blueprint's code.

Code that only Python 2 can run gets python2 if there is one, and else is
translated. Other code gets Python 3, with output that tolerates being used as
text, as that is the one habit of Python 2 that a source does not show.
"""
import ast
import os
import subprocess
import sys

from cloudify import _bridge

PY3 = sys.version_info[0] >= 3
SETTLED = 'CFY_PYTHON_SETTLED'
_translating = False


def output(data):
    """Wraps bytes that old code expects to be text."""
    if not PY3:
        return data
    from cloudify import _output
    return _output.wrap(data)


def _read(path):
    with open(path, 'rb') as source:
        return source.read()


def _shebang(source):
    words = _bridge.text(source.split(b'\n', 1)[0]).replace('#!', '#! ', 1).split()
    return next((word for word in words[1:] if 'python' in word), '') if words[:1] == ['#!'] else ''


def _needs_python2(source):
    from cloudify import _python2
    try:
        tree = ast.parse(source)
    except SyntaxError:
        # A mistake, or syntax that is too new, is best reported by Python 3.
        return _python2.translate(source) != _bridge.text(source)
    return 'python2' in _shebang(source) or _python2.uses_removed_names(tree)


def _works(python):
    try:
        subprocess.check_output([python, '-c', ''], stderr=subprocess.STDOUT)
    except (OSError, subprocess.CalledProcessError):
        return False
    return True


def _switch(*candidates):
    for python in candidates:
        if _works(python):
            os.environ[SETTLED] = '1'
            os.execvp(python, [python, '-u', '-c', 'import sys; del sys.path[0]; import cfy_main; cfy_main.main()'] + sys.argv[1:])


def _sources(path):
    if not os.path.isdir(path):
        return [path]
    return [os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names
            if name.endswith('.py') and name != 'setup.py' and not name.startswith('test')]


def settle(path, honour_shebang):
    """Returns in the interpreter that is to run the file or folder at path."""
    global _translating
    settled = os.environ.pop(SETTLED, None)
    if honour_shebang and not settled:
        # Only an interpreter that the author set up says more than the code does.
        python = _shebang(_read(path))
        if os.path.isabs(python) and os.path.dirname(python) not in ('/bin', '/usr/bin'):
            _switch(python)
    if not PY3:
        return
    from cloudify import _output, _python2
    if any(_needs_python2(_read(name)) for name in _sources(path)):
        if not settled:
            _switch('python2', 'python2.7')
        _bridge.ask('log', level=30, message='this is Python 2 code and there is no python2 here: it is translated for Python 3')
        _translating = True
        _python2.install(path)
    _output.install(as_text=_translating)


def compile_file(path):
    if _translating:
        from cloudify import _python2
        return _python2.compile_source(_read(path), path)
    return compile(_read(path), path, 'exec', 0, True)
