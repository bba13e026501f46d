"""The running operation's context and inputs."""
import atexit
import contextlib
import os


class Parameters(dict):
    def __getattr__(self, name):
        if name not in self:
            raise AttributeError('the operation has no input ' + name)
        return self[name]


class _Current(object):
    """A process runs one operation, so all its threads share one context."""

    _ctx = None

    def get_ctx(self):
        if self._ctx is None:
            from cloudify import _bridge, context
            described = _bridge.ask('context')
            self._parameters = Parameters(described['inputs'] or {})
            self._ctx = context.CloudifyContext(described['ctx'])
            atexit.register(self._flush_in, os.getpid())
        return self._ctx

    def get_parameters(self):
        self.get_ctx()
        return self._parameters

    def flush(self):
        if self._ctx is not None:
            self._ctx._flush()

    def _flush_in(self, pid):
        if os.getpid() == pid:  # not in a child that became a daemon
            self.flush()

    def set(self, ctx, parameters=None):
        pass

    def clear(self):
        pass

    @contextlib.contextmanager
    def push(self, ctx, parameters=None):
        yield self


class _Ctx(object):
    def __getattr__(self, name):
        return getattr(current_ctx.get_ctx(), name)

    def __setattr__(self, name, value):
        setattr(current_ctx.get_ctx(), name, value)

    def __call__(self, words):
        return current_ctx.get_ctx()(words)

    def _get_current_object(self):
        return current_ctx.get_ctx()


current_ctx = _Current()
ctx = _Ctx()
ctx_parameters = current_ctx.get_parameters()
