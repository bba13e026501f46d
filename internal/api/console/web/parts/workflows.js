// The dialogs that start something on a deployment. Each reads it afresh.

import { all, get, path, send } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { lastPart, title } from '../lib/format.js';
import { dialog } from './dialog.js';
import { choice, declaredForm, field } from './form.js';
import { previewOf } from './preview.js';
import { go, problem } from './widgets.js';

export async function start(deployment, workflow, parameters, digest) {
  const request = { deployment_id: deployment, workflow_id: workflow, parameters, digest };
  go('executions', (await send('POST', '/executions', request)).id);
}

// running is a dialog's submit and preview. request gives [workflow, parameters].
const running = (id, request) => ({
  submit: (digest) => start(id, ...request(), digest),
  async preview() {
    const [workflow, parameters] = request();
    return previewOf(await send('POST', '/executions', { deployment_id: id, workflow_id: workflow, parameters, dry_run: true }));
  },
});

const effects = {
  install: 'Creates and starts each instance that is not started yet.',
  uninstall: 'Stops and deletes every instance, with its cloud resources and their data.',
  heal: 'Checks the instances, and mends or reinstalls those that are broken.',
};

export async function askWorkflow(id, workflow, preset = {}) {
  const { workflows } = await get(path`/deployments/${id}`);
  const form = declaredForm(workflows.find((w) => w.name === workflow)?.parameters, preset);
  dialog({
    name: `${title(workflow)} ${Object.values(preset)[0] ?? id}`, verb: title(workflow), danger: workflow === 'uninstall',
    content: [h('p', effects[workflow]), form.elements.length > 0 && h('details', h('summary', 'Parameters'), form.elements)],
    ...running(id, () => [workflow, { ...preset, ...form.values() }]),
  });
}

export async function askAnyWorkflow(id) {
  const workflows = (await get(path`/deployments/${id}`)).workflows.filter((w) => w.is_available);
  const fields = h('div');
  const which = choice({ name: 'workflow', onchange: choose }, workflows.map((w) => w.name), 'execute_operation');
  let form;
  function choose() {
    form = declaredForm(workflows[which.selectedIndex]?.parameters);
    fields.replaceChildren(...form.elements);
  }
  choose();
  dialog({ name: `Run a workflow on ${id}`, verb: 'Run', content: [field('Workflow', which), fields], ...running(id, () => [which.value, form.values()]) });
}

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
  const entities = scalable(...await Promise.all([get(path`/deployments/${id}`), all('/nodes', { deployment_id: id })]));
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
    ...running(id, () => ['scale', { scalable_entity_name: which.value, size: size.valueAsNumber }]),
  });
}

export async function askUpdate(id) {
  const [deployment, recent] = await Promise.all([get(path`/deployments/${id}`), get('/blueprints', { _include: 'id', _sort: '-created_at' })]);
  const fields = h('div');
  const which = choice({ name: 'blueprint', onchange: choose }, [...new Set([deployment.blueprint_id, ...recent.items.map((b) => b.id)])]);
  let form;
  async function choose() {
    const wanted = which.value;
    form = null;
    try {
      const { plan } = await get(path`/blueprints/${wanted}`);
      if (wanted !== which.value) return;
      form = declaredForm(plan.inputs, deployment.inputs);
      fields.replaceChildren(...form.elements);
    } catch (error) {
      fill(fields, problem(error));
    }
  }
  const update = (how) =>
    send('POST', path`/deployment-updates/${id}/update/initiate`, { blueprint_id: which.value, inputs: form?.values(), ...how });
  await choose();
  dialog({
    name: `Update ${id}`, verb: 'Update', content: [field('Blueprint', which), fields],
    preview: async () => previewOf(await update({ preview: true })),
    async submit(digest) {
      const { execution_id: execution } = await update({ digest });
      if (execution) go('executions', execution);
    },
  });
}
