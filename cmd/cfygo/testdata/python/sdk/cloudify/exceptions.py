class NonRecoverableError(Exception):
    pass


class RecoverableError(Exception):
    def __init__(self, message='', retry_after=None):
        super().__init__(message)
        self.retry_after = retry_after


class OperationRetry(RecoverableError):
    pass


class WorkflowFailed(Exception):
    pass
