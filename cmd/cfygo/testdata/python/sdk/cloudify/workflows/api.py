EXECUTION_CANCELLED_RESULT = 'execution_cancelled'
cancelled, waiters = False, []


def set_cancel_request():
    """Like upstream's, it wakes only those who are waiting."""
    global cancelled
    cancelled = True
    for waiter in waiters:
        waiter.set()


def has_cancel_request():
    return cancelled


class ExecutionCancelled(Exception):
    pass
