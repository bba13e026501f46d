import threading

from . import api

TASK_SENT, TASK_SUCCEEDED, TASK_FAILED = 'sent', 'succeeded', 'failed'


def with_execute_after(function):
    return function


class HandlerResult:
    @staticmethod
    def ignore():
        return 'ignore'


class Result:
    def get(self):
        woken = threading.Event()
        api.waiters.append(woken)
        while not hasattr(self, 'result'):
            if woken.wait(0.005):
                raise api.ExecutionCancelled()
        if isinstance(self.result, Exception):
            raise self.result
        return self.result


class WorkflowTask:
    current_retries, total_retries, on_failure = 0, None, None

    def __init__(self, workflow_context, kwargs, cloudify_context=None, name=None):
        self.workflow_context, self.kwargs, self.async_result = workflow_context, kwargs, Result()
        self.cloudify_context, self.name = cloudify_context, name

    def set_state(self, state, result=None, exception=None):
        pass


class RemoteWorkflowTask(WorkflowTask):
    pass


class LocalWorkflowTask(WorkflowTask):
    pass


class SetNodeInstanceStateTask(WorkflowTask):
    pass
