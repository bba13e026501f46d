"""The exceptions by which code decides whether its operation is retried."""


class NonRecoverableError(Exception):
    def __init__(self, *args, **kwargs):
        self.causes = kwargs.get('causes') or []
        Exception.__init__(self, *args)


class RecoverableError(Exception):
    def __init__(self, message='', retry_after=None, causes=None, **_):
        self.retry_after, self.causes = retry_after, causes or []
        Exception.__init__(self, message)


class OperationRetry(RecoverableError):
    pass


class HttpException(NonRecoverableError):
    def __init__(self, url, code, message, **kwargs):
        self.url, self.code, self.message = url, code, message
        NonRecoverableError.__init__(self, message, **kwargs)


class CommandExecutionException(Exception):
    def __init__(self, command, error, output, code):
        self.command, self.error, self.output, self.code = command, error, output, code
        Exception.__init__(self, '`%s` exited with code %s: %s' % (command, code, error or output))


class TimeoutException(Exception):
    pass
