import threading

EXECUTION_CANCELLED_RESULT = 'execution_cancelled'
_cancelled = threading.Event()
set_cancel_request, has_cancel_request = _cancelled.set, _cancelled.is_set


class ExecutionCancelled(Exception):
    pass
