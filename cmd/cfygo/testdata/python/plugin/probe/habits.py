"""What published plugins have been seen to expect of a manager."""
import os
import tempfile

from cloudify.decorators import operation
from cloudify.manager import get_rest_client


@operation
def make_deployment(ctx, **_):
    client, password = get_rest_client(), ctx.node.properties['password']
    client.secrets.create('copy', 'root:' + password)
    client.secrets.create('open', 'nothing of note')
    client.deployments.create('child', 'child', {'login': 'admin:' + password})
    creation, = client.executions.list(deployment_id='child')
    ctx.logger.info('{} is {}, with {} events'.format(
        creation.workflow_id, client.executions.get(creation.id).status,
        len(client.events.list(execution_id=creation.id))))


@operation
def start_in_child(ctx, **_):
    get_rest_client().executions.start('child', 'greet', parameters={'word': ctx.node.properties['password']})


@operation
def force(ctx, operations, awaits=False, **_):
    client = get_rest_client()
    for name in operations:
        started = client.executions.start(
            ctx.deployment.id, 'execute_operation', parameters={'operation': name}, force=True)
    if awaits:
        client.executions.get(started.id)
    ctx.logger.info('all is forced')


@operation
def read_blueprint(ctx, **_):
    from cloudify_common_sdk.utils import get_blueprint_dir
    from cloudify_docker.constants import BP_INCLUDES_PATH
    by_template = BP_INCLUDES_PATH.format(tenant='default_tenant', blueprint=ctx.blueprint.id, relative_path='a b/text')
    for path in by_template, os.path.join(get_blueprint_dir(ctx.blueprint.id), 'a b/text'):
        with open(path) as file:
            ctx.logger.info('it says ' + file.read().strip())


@operation
def litter(ctx, **_):
    with tempfile.NamedTemporaryFile('w', delete=False) as file:
        file.write(ctx.node.properties['password'])


@operation
def assign_site(ctx, **_):
    client = get_rest_client()
    for name in 'north', 'south':
        client.sites.create(name, '1.5, 2.5')
        client.deployments.set_site(ctx.deployment.id, name)


@operation
def read_node(ctx, **_):
    properties = get_rest_client().nodes.get(ctx.deployment.id, 'thing').properties
    named, made = properties['password']['keys']
    ctx.logger.info('it has {} and {} characters'.format(named, len(made)))
