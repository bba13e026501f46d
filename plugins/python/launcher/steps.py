"""Has the manager take a workflow's steps: the operations that upstream's SDK would send to a broker, and states."""
import contextlib
import json
import threading
import time

ROUTE = '/cfy-go/steps'
# The manager is asked at a tenth of the time since the last news, within these bounds.
SHORTEST_PAUSE, LONGEST_PAUSE = 0.002, 0.25


class Steps:
    def __init__(self, link):
        self._link = link
        self._lock = threading.Lock()
        self._asked = []
        self._tasks = {}
        self._woken = threading.Event()

    def start(self):
        threading.Thread(target=self._follow, name='cfy-go steps', daemon=True).start()

    def run(self, task, describe):
        """Returns at once. The task gets its result later, on another thread."""
        try:
            step = describe(task)
        except (TypeError, ValueError) as error:
            return conclude(task, {'error': str(error)})
        with self._lock:
            self._asked.append(step)
            self._tasks[step['key']] = task
        self._woken.set()

    def _follow(self):
        last_news = time.monotonic()
        while True:
            self._woken.wait(min(max((time.monotonic() - last_news) / 10, SHORTEST_PAUSE), LONGEST_PAUSE))
            self._woken.clear()
            with self._lock:
                asked, self._asked = self._asked, []
                awaited = set(self._tasks).difference(step['key'] for step in asked)
            report = self._exchange(asked, list(awaited))
            if report['stopping']:
                return stop_the_function()
            for outcome in report['ended']:
                with self._lock:
                    task = self._tasks.pop(outcome['key'])
                conclude(task, outcome)
            if asked or report['ended']:
                last_news = time.monotonic()

    def _exchange(self, asked, awaited):
        response = self._link.send_json('POST', ROUTE, {'asked': asked, 'awaited': awaited})
        if response.status == 200:
            return json.loads(response.body.decode())
        # Only new steps can be refused. The others go on, and are asked after again.
        error = 'cfy-go has refused the step: ' + response.body.decode(errors='replace').strip()
        return {'stopping': False, 'ended': [{'key': step['key'], 'error': error} for step in asked]}


def stop_the_function():
    """Goes on for good, as the SDK wakes only those who are waiting at the moment."""
    from cloudify.workflows import api
    while True:
        with contextlib.suppress(RuntimeError):  # one has begun to wait meanwhile
            api.set_cancel_request()
        time.sleep(LONGEST_PAUSE)


def subject(context):
    """Returns the instance, or the two ends of the relationship, that an operation is for."""
    own, related = context.get('node_id'), context.get('related')
    if not related:
        return {'instance': own}
    if related['is_target']:
        return {'instance': own, 'target': related['node_id']}
    return {'instance': related['node_id'], 'target': own, 'on_target': True}


def mapping_of(ctx, step, name):
    """Returns an operation as the blueprint maps it."""
    instance = ctx.get_node_instance(step['instance'])
    operations = instance.node.operations if instance else {}
    if instance and 'target' in step:
        links = [link.relationship for link in instance.relationships if link.target_id == step['target']]
        operations = links and (links[0].target_operations if step.get('on_target') else links[0].source_operations)
    return (operations or {}).get(name) or {}


def describe_operation(task):
    context = task.cloudify_context
    step, operation = subject(context), context.get('operation') or {}
    mapping = mapping_of(task.workflow_context, step, operation.get('name'))
    if mapping.get('operation') != task.name:
        raise ValueError('cfy-go runs only the operations that a node of the deployment maps, and not ' + task.name)
    # The manager evaluates the blueprint's own inputs at each attempt.
    given = mapping.get('inputs') or {}
    inputs = {name: value for name, value in task.kwargs.items()
              if name != '__cloudify_context' and (name not in given or given[name] != value)}
    step.update(key='{}-{}'.format(context['cfy_go_step'], task.current_retries), operation=mapping['name'],
                inputs=json.loads(json.dumps(inputs, allow_nan=False)), handled=bool(task.on_failure))
    if task.total_retries != operation.get('max_retries'):
        step['retries'] = task.total_retries
    return step


def describe_state(task):
    return {'key': task.cfy_go_step, 'instance': task.kwargs['node_instance_id'], 'state': task.kwargs['state']}


def conclude(task, outcome):
    from cloudify import error_handling, exceptions, state
    from cloudify.workflows import tasks
    with state.current_workflow_ctx.push(task.workflow_context):
        if not outcome.get('error'):
            task.set_state(tasks.TASK_SUCCEEDED, result=outcome.get('result'))
            task.async_result.result = outcome.get('result')
            return
        # The manager has retried it already, unless that is a handler's to decide.
        undecided = outcome.get('recoverable') and task.on_failure
        error = (exceptions.RecoverableError if undecided else exceptions.NonRecoverableError)(outcome['error'])
        task.error = error_handling.serialize_known_exception(error, '')
        task.set_state(tasks.TASK_FAILED, exception=error)
        task.async_result.result = error
