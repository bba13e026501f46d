"""A plugin as people write them, which tells what it meets."""
import os
import subprocess
import time

from cloudify.decorators import operation
from cloudify.exceptions import NonRecoverableError, OperationRetry
from cloudify.manager import get_rest_client


def note(folder, name, text):
    with open(os.path.join(folder, name), 'a') as file:
        file.write(text + '\n')


def wait_for(folder, name):
    while not os.path.exists(os.path.join(folder, name)):
        time.sleep(0.02)


@operation
def nothing(**_):
    pass


@operation
def create(ctx, **_):
    password = ctx.node.properties['password']
    ctx.logger.info('signing in with ' + password)
    ctx.instance.runtime_properties.update(dict(
        login='root:' + password, length=len(password), motd=ctx.get_resource('files/motd').decode().strip(),
        manager=get_rest_client().manager.get_version()['version'], plugin=ctx.plugin.package_version))


@operation
def link(ctx, **_):
    ctx.source.instance.runtime_properties['target_length'] = ctx.target.instance.runtime_properties['length']
    ctx.target.instance.runtime_properties['linked'] = ctx.source.instance.id


@operation
def succeed_at_last(ctx, **_):
    if ctx.operation.retry_number < 2:
        raise OperationRetry('not yet', retry_after=0.01)
    ctx.instance.runtime_properties['retries'] = ctx.operation.retry_number


@operation
def refuse(ctx, **_):
    ctx.instance.runtime_properties['refused'] = True
    raise NonRecoverableError('the quota is spent')


@operation
def stumble(**_):
    return {}['missing']


@operation
def enlist(ctx, **_):
    properties = ctx.target.instance.runtime_properties
    members = properties.get('members', [])
    time.sleep(0.05)
    properties['members'] = members + [ctx.source.instance.id]


@operation
def sign(ctx, folder, count, **_):
    """All read before any writes."""
    properties = ctx.target.instance.runtime_properties
    note(folder, 'signers', ctx.source.instance.id)
    while len(open(os.path.join(folder, 'signers')).readlines()) < count:
        time.sleep(0.02)
    properties['signed by ' + ctx.source.instance.id] = True


def older_client():
    client = get_rest_client()
    client._client.api_version = 'v3'
    return client


@operation
def ask(ctx, question, **_):
    client = get_rest_client()
    questions = {
        'secret': lambda: client.secrets.get('other').value,
        'part': lambda: client.secrets.get('login').value['word'],
        'export': lambda: client.secrets.get('share/export'),
        'older-secret': lambda: older_client().secrets.get('older').value,
        'older-export': lambda: older_client().secrets.get('share/export'),
        'store': lambda: client.secrets.create('made', 'by a plugin').key,
        'token': client.tokens.create,
        'users': client.users.list,
        'instances': lambda: sorted(i.node_id for i in client.node_instances.list(deployment_id=ctx.deployment.id)),
        'function': lambda: client.evaluate.functions(
            ctx.deployment.id, {'self': ctx.instance.id}, {'n': {'get_attribute': ['SELF', 'length']}})['payload'],
        'records': lambda: [
            client._client.get('/deployments/' + ctx.deployment.id),
            client._client.get('/executions/' + ctx.execution_id),
            client._client.get('/nodes', params={'deployment_id': ctx.deployment.id})],
        'variable': lambda: os.environ.get('OS_PASSWORD'),
        'interpreter': os.getppid,
    }
    ctx.logger.info('the answer is {}'.format(questions[question]()))


@operation
def is_up(ctx, **_):
    polls = ctx.instance.runtime_properties['polls'] = ctx.instance.runtime_properties.get('polls', 0) + 1
    return polls == 3


@operation
def tell_late(ctx, folder, **_):
    secret = get_rest_client().secrets.get('other').value
    note(folder, 'told', 'read')
    wait_for(folder, 'tell.go')
    ctx.logger.info('the secret is ' + secret)


def step(ctx, folder, name):
    """Waits to be let, as a cloud would keep it waiting."""
    ctx.instance.runtime_properties[name] = 'begun'
    with open(os.path.join(folder, 'pid'), 'w') as file:
        file.write(str(os.getpid()))
    note(folder, 'runs', name + (' again' if ctx.resume else ''))
    wait_for(folder, name + '.go')
    ctx.logger.info(name + ' was let')
    note(folder, 'runs', name + ' ended')
    ctx.instance.runtime_properties[name] = 'ended'


def start_tool(folder, name, output=None):
    """It has a process group of its own, and takes a moment to save its work when it is told to end."""
    script = 'trap "sleep 0.2; echo; echo $0 saved >>tools; exit" TERM; echo $0 began >>tools; sleep 120 & wait'
    subprocess.Popen(['sh', '-c', script, name], cwd=folder, preexec_fn=os.setpgrp, stdout=output)


@operation
def slow(ctx, folder, name, tool=False, **_):
    if tool:
        start_tool(folder, name, subprocess.PIPE)
    step(ctx, folder, name)


@operation(resumable=True)
def slow_and_resumable(ctx, folder, name, **_):
    if not ctx.resume:
        start_tool(folder, name)
    step(ctx, folder, name)


@operation
def keep_state(ctx, text, **_):
    os.makedirs(ctx.plugin.workdir, exist_ok=True)
    path = ctx.instance.runtime_properties.setdefault('state', os.path.join(ctx.plugin.workdir, 'state'))
    note(os.path.dirname(path), 'state', text)
    ctx.logger.info('wrote to ' + path)
    with open(path) as state:
        ctx.instance.runtime_properties['kept'] = state.read().split()
