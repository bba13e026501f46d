import contextlib


class Current:
    value = None

    def __getattr__(self, name):
        return getattr(self.value, name)

    def push(self, value):
        self.value = value
        return contextlib.nullcontext()


current_workflow_ctx = Current()
