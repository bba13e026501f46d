import os
import types

from . import state, utils
from .manager import Record, call, download
from .workflows import workflow_context


class Instance:
    def __init__(self, id):
        self.id, self._read = id, None

    @property
    def runtime_properties(self):
        self._read = self._read or call('GET', '/node-instances/' + self.id)
        return self._read.runtime_properties

    def update(self):
        if self._read:
            fields = {name: self._read[name] for name in ('runtime_properties', 'state', 'version')}
            call('PATCH', '/node-instances/' + self.id, fields)
        self._read = None


class Node:
    def __init__(self, deployment, subject):
        self._query = dict(deployment_id=deployment, id=subject['node_name'], _instance_context=subject['node_id'])

    @property
    def properties(self):
        return call('GET', '/nodes', _evaluate_functions=True, **self._query)['items'][0]['properties']


class Context:
    def __init__(self, given):
        self._given, self.resume, self.execution_id = given, given['resume'], given['execution_id']
        self.deployment = Record(id=given['deployment_id'])
        self.blueprint = Record(id=given['blueprint_id'])
        self.operation = Record(given['operation'])
        self.logger = Record(info=lambda text: call('POST', '/events', {'logs': [{'message': {'text': text}}]}))
        self.plugin = Record(given['plugin'], workdir=os.path.join(
            os.environ['AGENT_WORK_DIR'], 'deployments', given['tenant']['name'], self.deployment.id,
            'plugins', given['plugin']['name']))
        self.subjects = [
            types.SimpleNamespace(instance=Instance(subject['node_id']), node=Node(self.deployment.id, subject))
            for subject in (given, given.get('related')) if subject]
        self.instance, self.node = self.subjects[0].instance, self.subjects[0].node
        if 'related' in given:
            self.source, self.target = self.subjects[::1 if given['related']['is_target'] else -1]

    def get_resource(self, path):
        return download('GET', '/resources/blueprints/{}/{}/{}'.format(
            self._given['tenant']['name'], self._given['blueprint_id'], path))


class OperationHandler:
    def __init__(self, cloudify_context, args, kwargs):
        self._context, self._kwargs = cloudify_context, kwargs

    def handle(self):
        ctx = Context(self._context)
        try:
            return utils.get_func(self._context['task_name'])(ctx=ctx, **self._kwargs)
        finally:
            for subject in ctx.subjects:
                subject.instance.update()


class WorkflowHandler(OperationHandler):
    def handle(self):
        return self._handle_remote_workflow()

    def _handle_local_workflow(self):
        ctx = workflow_context.CloudifyWorkflowContext(self._context)
        with state.current_workflow_ctx.push(ctx):
            return utils.get_func(self._context['task_name'])(ctx=ctx, **self._kwargs)
