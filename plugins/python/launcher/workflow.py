"""A custom workflow, in a process of its own. Upstream's SDK walks its graphs, and the manager takes each step."""
import collections
import inspect
import json
import os
import sys
import tempfile
import urllib.parse

from . import operation, replay, steps, transport

# A handler's retry waits for this many seconds, unless the operation or the handler says otherwise.
RETRY_INTERVAL = 5
STOPPED = {'kind': 'fatal', 'message': 'it was stopped before its end'}


def run(order):
    operation.report(order, replay.KeyedTransport(order), lambda: conclude(order))


def conclude(order):
    """A function that has failed is not retried: it has decided that itself."""
    from cloudify import exceptions
    from cloudify.workflows import api
    try:
        return perform(order)
    except exceptions.WorkflowFailed as failure:  # which only passes on what operations have told
        return {'kind': 'fatal', 'message': str(failure)}
    except BaseException as error:
        if api.has_cancel_request():
            return STOPPED
        transport.current.instances.conflicts.clear()
        return dict(operation.describe(error), kind='fatal')


def perform(order):
    from cloudify import dispatch, exceptions
    from cloudify.workflows import api, tasks, workflow_context
    if 'exception' not in inspect.signature(tasks.WorkflowTask.set_state).parameters:
        raise exceptions.NonRecoverableError('a workflow needs cloudify-common 6.2 or later, and this is older')
    link = transport.current.link
    work = json.loads(link.fetch('/cfy-go/work').body.decode())
    context = operation.context_of(work)
    context.update(task_retries=context['operation']['max_retries'], task_retry_interval=RETRY_INTERVAL)
    if order.get('bundle'):
        sys.path.insert(0, download(link, context, order['bundle']))
    manager = steps.Steps(link)
    fit_tasks(tasks, manager, transport.current.keys)
    fit_context(workflow_context, tasks)
    manager.start()
    result = quieten(dispatch.WorkflowHandler)(cloudify_context=context, args=[], kwargs=work['kwargs']).handle()
    if isinstance(result, str) and result == api.EXECUTION_CANCELLED_RESULT:
        return STOPPED
    return {'kind': 'returned'}


def download(link, context, bundle):
    """Returns a copy of a plugin that is a folder of the blueprint."""
    folder = tempfile.mkdtemp(dir='.')
    address = '/resources/blueprints/{}/{}/{}/'.format(context['tenant']['name'], context['blueprint_id'], bundle)
    listing = link.send('GET', urllib.parse.quote(address))
    if listing.status != 200:
        raise FileNotFoundError('the blueprint has no folder ' + bundle)
    for name in json.loads(listing.body.decode()):
        os.makedirs(os.path.join(folder, os.path.dirname(name)), exist_ok=True)
        with open(os.path.join(folder, name), 'wb') as copy:
            copy.write(link.fetch(urllib.parse.quote(address + name)).body)
    return os.path.abspath(folder)


def ignore(*_, **__):
    return None


def quieten(handler):
    """The manager keeps the execution's status and tells of it, so the handler is only to call the function."""
    handler._handle_remote_workflow = handler._handle_local_workflow
    handler._workflow_started = handler._workflow_succeeded = handler._workflow_failed = ignore
    return handler


def after_init(cls, note):
    init = cls.__init__

    def init_and_note(task, *args, **kwargs):
        init(task, *args, **kwargs)
        note(task)
    cls.__init__ = init_and_note


def fit_tasks(tasks, manager, keys):
    """A task gets its key when it is made, as the order in which a graph runs its tasks is left to chance."""
    def name_operation(task):
        context = task.cloudify_context  # which a retry shares
        if 'cfy_go_step' not in context:
            context['cfy_go_step'] = keys.next(steps.subject(context), (context.get('operation') or {}).get('name'))

    def name_state(task):
        task.cfy_go_step = keys.next(task.kwargs['node_instance_id'], 'state', task.kwargs['state'])

    def sender(describe):
        def apply_async(task):
            task.set_state(tasks.TASK_SENT)
            manager.run(task, describe)
            return task.async_result
        return tasks.with_execute_after(apply_async)

    after_init(tasks.RemoteWorkflowTask, name_operation)
    after_init(tasks.SetNodeInstanceStateTask, name_state)
    tasks.RemoteWorkflowTask.apply_async = sender(steps.describe_operation)
    tasks.SetNodeInstanceStateTask.apply_async = sender(steps.describe_state)


def fit_context(module, tasks):
    handler, internal = module.RemoteContextHandler, module.CloudifyWorkflowContextInternal
    get_nodes, send_task_event = handler.get_nodes, internal.send_task_event

    def send_own_task_event(self, state, task, *args, **kwargs):
        if isinstance(task, tasks.LocalWorkflowTask):  # the manager tells of the others
            send_task_event(self, state, task, *args, **kwargs)

    internal.send_task_event = send_own_task_event
    handler.get_nodes = lambda self: complete(get_nodes(self))
    # The journal makes stored graphs needless, and the execution has the settings for retries.
    handler.get_tasks_graph = handler.store_tasks_graph = ignore
    tasks.WorkflowTask.stored = property(lambda _: False, ignore)
    handler.bootstrap_context = property(lambda _: {})


def complete(nodes):
    """Adds what the SDK reads of nodes, and the API leaves out."""
    tables = [node['operations'] for node in nodes] + [
        relationship[side] for node in nodes for relationship in node['relationships']
        for side in ('source_operations', 'target_operations')]
    names = {mapping['plugin'] for operations in tables for mapping in operations.values()}
    plugins = [{'name': name, 'package_name': None, 'package_version': None} for name in sorted(names)]
    for node in nodes:
        node['plugins'] = plugins
    for operations in tables:
        short = collections.defaultdict(list)
        for name, mapping in operations.items():
            for field in ('executor', 'max_retries', 'retry_interval'):
                mapping.setdefault(field, None)
            mapping.update(name=name, has_intrinsic_functions=False)
            short[name.rpartition('.')[2]].append(mapping)
        operations.update({name: mappings[0] for name, mappings in short.items() if len(mappings) == 1})
    return nodes
