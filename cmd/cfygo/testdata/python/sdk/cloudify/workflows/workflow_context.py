from ..exceptions import WorkflowFailed
from ..manager import Record, call
from . import api, tasks


class RemoteContextHandler:
    def __init__(self, deployment):
        self._deployment = deployment

    def get_nodes(self):
        return [Record(node) for node in call('GET', '/nodes', deployment_id=self._deployment)['items']]


class CloudifyWorkflowContextInternal:
    def send_task_event(self, state, task):
        pass


def logger(instance=None):
    return Record(info=lambda text: call(
        'POST', '/events', {'logs': [{'level': 'info', 'message': {'text': text}, 'context': {'node_id': instance}}]}))


class Graph:
    """It is one sequence."""

    def __init__(self):
        self._tasks = []

    def sequence(self):
        return Record(add=lambda *added: self._tasks.extend(added))

    def execute(self):
        for task in self._tasks:
            try:
                task.apply_async().get()
            except api.ExecutionCancelled:
                raise
            except Exception as error:
                if not task.on_failure or task.on_failure(task) != 'ignore':
                    raise WorkflowFailed(str(error))


class Instance:
    def __init__(self, ctx, record):
        self.ctx, self.id, self.node = ctx, record['id'], ctx.get_node(record['node_id'])
        self.modification, self.logger = record.get('modification'), logger(self.id)
        self.system_properties = record.get('system_properties')
        self.relationships = [Link(self, link['target_id'], link['target_name']) for link in record['relationships']]

    def set_state(self, state):
        return self.ctx.send(tasks.SetNodeInstanceStateTask(self.ctx, {'node_instance_id': self.id, 'state': state}))

    def execute_operation(self, name, kwargs=None):
        return self.ctx.operate(self.node.operations, name, kwargs, node_id=self.id)


class Link:
    def __init__(self, source, target_id, target_name):
        self._source, self.target_id = source, target_id
        self.relationship = next(Record(r) for r in source.node.relationships if r['target_id'] == target_name)

    def execute_target_operation(self, name):
        return self._source.ctx.operate(self.relationship.target_operations, name, None, node_id=self.target_id,
                                        related={'node_id': self._source.id, 'is_target': False})


class CloudifyWorkflowContext:
    def __init__(self, given):
        self.tenant_name, self.blueprint = given['tenant']['name'], Record(id=given['blueprint_id'])
        self.deployment = Record(id=given['deployment_id'], start_modification=self._start_modification)
        self.logger, self._graph = logger(), None
        self.refresh_node_instances()

    def refresh_node_instances(self):
        self.nodes = RemoteContextHandler(self.deployment.id).get_nodes()
        records = call('GET', '/node-instances', deployment_id=self.deployment.id)['items']
        self.node_instances = [Instance(self, record) for record in records]
        for node in self.nodes:
            node['instances'] = [instance for instance in self.node_instances if instance.node is node]

    def get_node(self, id):
        return next(node for node in self.nodes if node.id == id)

    def get_node_instance(self, id):
        return next(instance for instance in self.node_instances if instance.id == id)

    def update_node_instance(self, id, force, **update):
        call('PATCH', '/node-instances/' + id, update, force=force)

    def graph_mode(self):
        self._graph = Graph()
        return self._graph

    def send(self, task):
        return task if self._graph else task.apply_async()

    def operate(self, operations, name, kwargs, **context):
        mapping, context['operation'] = operations[name], {'name': name}
        node = self.get_node_instance(context['node_id']).node
        assert mapping['plugin'] in [plugin['name'] for plugin in node.plugins]
        kwargs = dict(mapping['inputs'], **kwargs or {})
        return self.send(tasks.RemoteWorkflowTask(self, kwargs, context, mapping['operation']))

    def _start_modification(self, nodes):
        started = call('POST', '/deployment-modifications', {'deployment_id': self.deployment.id, 'nodes': nodes})
        self.refresh_node_instances()

        def group(name):
            return Record(node_instances=[Instance(self, record) for record in started.node_instances[name]])

        def end(how):
            return lambda: call('POST', '/deployment-modifications/{}/{}'.format(started.id, how))
        return Record(added=group('added_and_related'), removed=group('removed_and_related'),
                      finish=end('finish'), rollback=end('rollback'))
