"""Workflows as people write them."""
import os

from cloudify.decorators import workflow
from cloudify.manager import get_rest_client
from cloudify.workflows.tasks import HandlerResult


@workflow
def greet(ctx, whom, **_):
    for instance in ctx.get_node('web').instances:
        instance.logger.info('it has said ' + instance.execute_operation('greet', kwargs={'whom': whom}).get())
        for link in instance.relationships:
            link.execute_target_operation('test.answer').get()
        instance.set_state('stopped').get()


@workflow
def sweep(ctx, tolerant, **_):
    graph = ctx.graph_mode()
    for instance in ctx.get_node('web').instances:
        tasks = [instance.execute_operation('test.' + name) for name in ('first', 'second', 'third')]
        if tolerant:
            tasks[1].on_failure = lambda _: HandlerResult.ignore()
        graph.sequence().add(*tasks)
    graph.execute()


@workflow
def resize(ctx, by, folder, **_):
    """Run again on what it has changed, it would grow once more, and fail to make its secret."""
    with open(os.path.join(folder, 'pid'), 'w') as file:
        file.write(str(os.getpid()))
    count = ctx.get_node('web').number_of_instances + by
    get_rest_client().secrets.create('made-at-{}'.format(count), 'once only')
    modification = ctx.deployment.start_modification({'web': {'instances': count}})
    for group in (modification.added, modification.removed):
        for instance in [instance for instance in group.node_instances if instance.modification]:
            for name in ('first', 'second', 'third'):
                instance.execute_operation('test.' + name).get()
            instance.set_state('started' if by > 0 else 'deleted').get()
    modification.finish()


@workflow
def judge(ctx, ok, **_):
    """It keeps its findings where cloudify.plugins.lifecycle does."""
    for instance in ctx.get_node('web').instances:
        ctx.logger.info('judged before: {}'.format(instance.system_properties.get('judged')))
        status = {'ok': ok, 'result': 'no entry with ' + get_rest_client().secrets.get('password').value}
        properties = dict(instance.system_properties, status=status, judged='yes')
        ctx.update_node_instance(instance.id, force=True, system_properties=properties)


@workflow
def stumble(**_):
    return {}['missing']
