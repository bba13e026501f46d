"""Makes the output of subprocesses usable as text under Python 3."""
import re
import subprocess


def _text(value):
    return bytes.decode(value, 'utf-8', 'replace') if isinstance(value, bytes) else value


def _has_text(args):
    return any(isinstance(arg, str) or isinstance(arg, tuple) and _has_text(arg) for arg in args)


class Output(bytes):
    """Bytes that act as text wherever plain bytes would refuse a str."""

    __hash__ = bytes.__hash__

    def __str__(self):
        return _text(self)

    def __radd__(self, other):
        return other + (_text(self) if isinstance(other, str) else bytes(self))

    def encode(self, *args):
        return _text(self).encode(*args)


def _tolerant(name):
    def method(self, *args, **kwargs):
        if _has_text(args):
            return getattr(_text(self), name)(*args, **kwargs)
        result = getattr(bytes, name)(self, *args, **kwargs)
        if isinstance(result, (list, tuple)):
            return type(result)(map(Output, result))
        return Output(result) if isinstance(result, bytes) else result
    return method


for _name in ('__add__ __contains__ __eq__ __ne__ __getitem__ count endswith find index lower lstrip partition replace '
              'rfind rindex rpartition rsplit rstrip split splitlines startswith strip upper').split():
    setattr(Output, _name, _tolerant(_name))


class Text(str):
    """Python 2's str, for code that is known to be Python 2."""

    def decode(self, *_):
        return str(self)


_as_text = False


def wrap(data):
    if not isinstance(data, bytes):
        return data
    return Text(data.decode('utf-8', 'surrogateescape')) if _as_text else Output(data)


def _raw(data):
    return data.encode('utf-8', 'surrogateescape') if isinstance(data, str) else data


class _Pipe(object):
    def __init__(self, file):
        self._file = file

    def __getattr__(self, name):
        return getattr(self._file, name)

    def __iter__(self):
        return self

    def __next__(self):
        return wrap(next(self._file))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._file.close()

    def read(self, *size):
        return wrap(self._file.read(*size))

    def readline(self, *size):
        return wrap(self._file.readline(*size))

    def readlines(self):
        return list(self)

    def write(self, data):
        return self._file.write(_raw(data))


class _Popen(subprocess.Popen):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        for name in ('stdin', 'stdout', 'stderr'):
            file = getattr(self, name)
            if file is not None and not hasattr(file, 'encoding'):
                setattr(self, name, _Pipe(file))

    def communicate(self, input=None, timeout=None):
        if isinstance(self.stdin, _Pipe):
            input = _raw(input)
        return tuple(map(wrap, super().communicate(input, timeout)))


def _searching(function):
    def search(pattern, *args, **kwargs):
        if isinstance(pattern, str):
            args = [_text(arg) if isinstance(arg, Output) else arg for arg in args]
        return function(pattern, *args, **kwargs)
    return search


def install(as_text):
    global _as_text
    _as_text = as_text
    subprocess.Popen = _Popen
    for name in ('findall', 'finditer', 'match', 'search', 'split', 'sub'):
        setattr(re, name, _searching(getattr(re, name)))
