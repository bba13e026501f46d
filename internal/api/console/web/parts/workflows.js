// The dialogs that start something on a deployment. Each reads it afresh.

import { all, get, path, send } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { lastPart, title, words } from '../lib/format.js';
import { dialog, whileHere } from './dialog.js';
import { choice, field } from './form.js';
import { declaredForm } from './inputs.js';
import { previewOf } from './preview.js';
import { go } from './widgets.js';
import { workflowFields } from './workflowfields.js';

export const start = async (id, request) => go('executions', (await send('POST', '/executions', { deployment_id: id, ...request })).id);

// running is a dialog's submit and preview. request gives the workflow_id and its parameters.
const running = (id, request) => ({
  submit: (digest) => start(id, { ...request(), digest }),
  preview: async () => previewOf(await send('POST', '/executions', { deployment_id: id, ...request(), preview: true })),
});

const effects = {
  install: 'Creates and starts each instance that is not started yet.',
  uninstall: 'Stops and deletes every instance, with its cloud resources and their data.',
  heal: 'Checks the instances, and mends or reinstalls those that are broken.',
};

// standard returns the name of the workflow that a button means, where a template has its own of that name.
const standard = (workflows, name) => (workflows.some((w) => w.name === `builtin.${name}`) ? `builtin.${name}` : name);

// askWorkflow has no fields for the parameters that are fixed.
export async function askWorkflow(id, workflow, fixed = {}) {
  const { workflows } = await get(path`/deployments/${id}`, {}, whileHere());
  const meant = standard(workflows, workflow);
  const declared = Object.entries(workflows.find((w) => w.name === meant)?.parameters ?? {});
  const form = declaredForm(Object.fromEntries(declared.filter(([name]) => !Object.hasOwn(fixed, name))));
  dialog({
    name: `${title(workflow)} ${[...Object.values(fixed), id].join(' of ')}`, verb: title(workflow), danger: workflow === 'uninstall', eager: true,
    content: [h('p', effects[workflow]), form.size > 0 && h('details', { open: form.needsAny }, h('summary', 'Parameters'), form.element)],
    ...running(id, () => ({ workflow_id: meant, parameters: { ...fixed, ...form.parameters() } })),
  });
}

export async function askAnyWorkflow(id) {
  const fields = workflowFields('execute_operation');
  fields.offer((await get(path`/deployments/${id}`, {}, whileHere())).workflows.filter((w) => w.is_available));
  dialog({ name: `Run a workflow on ${id}`, verb: 'Run', content: fields.element, ...running(id, fields.request) });
}

// askResume is for an execution that is resumable. done is given it as it then stands.
export const askResume = ({ id, workflow_id: workflow, deployment_id: deployment }, done) => dialog({
  name: `Resume ${words(workflow)} of ${deployment}`, verb: 'Resume', danger: workflow === 'uninstall',
  content: h('p', 'Goes on with the same plan, and runs again whatever has not succeeded.'),
  submit: async () => done(await send('POST', path`/executions/${id}`, { action: 'resume' })),
});

// scalable lists scaling groups, then a template's groups, then the nodes that can scale alone.
function scalable(deployment, nodes) {
  const groups = Object.entries(deployment.scaling_groups ?? {});
  const grouped = new Set(groups.flatMap(([, group]) => group.members));
  const resizes = (node) => Object.keys(node.operations).some((name) => lastPart(name) === 'resize');
  const members = (id) => new Set(nodes.filter((n) => n.id.startsWith(`${id}/`)).map((n) => n.id.slice(id.length + 1).split('/')[0])).size;
  return [
    ...groups.map(([name, { properties: p }]) => ({ name, now: p.current_instances, min: p.min_instances, max: p.max_instances })),
    ...nodes.filter(resizes).map((n) => ({ name: n.id, now: members(n.id) })),
    ...nodes.filter((n) => !grouped.has(n.id) && !resizes(n) && !n.id.includes('/') && n.min_number_of_instances !== n.max_number_of_instances)
      .map((n) => ({ name: n.id, now: n.number_of_instances, min: n.min_number_of_instances, max: n.max_number_of_instances })),
  ];
}

export async function askScale(id) {
  const signal = whileHere();
  const [deployment, nodes] = await Promise.all([get(path`/deployments/${id}`, {}, signal), all('/nodes', { deployment_id: id }, signal)]);
  const entities = scalable(deployment, nodes);
  const meant = standard(deployment.workflows, 'scale');
  if (entities.length === 0) throw new Error('It has no group or node whose size can change.');
  const which = choice({ name: 'entity', onchange: choose }, entities.map((e) => e.name));
  const size = h('input', { name: 'size', type: 'number', required: true, autofocus: true });
  const bounds = h('span');
  function choose() {
    const { now, min = 0, max = -1 } = entities[which.selectedIndex];
    Object.assign(size, { min, max: max < 0 ? '' : max, value: now === max ? now : now + 1 });
    fill(bounds, `Now ${now}.`, min > 0 && ` At least ${min}.`, max >= 0 && ` At most ${max}.`);
  }
  choose();
  dialog({
    name: `Scale ${id}`, verb: 'Scale', content: [field('Group or node', which), field('New size', size, bounds)],
    ...running(id, () => ({ workflow_id: meant, parameters: { scalable_entity_name: which.value, size: size.valueAsNumber } })),
  });
}
