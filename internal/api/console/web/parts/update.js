// The dialogs that take a deployment to another revision.

import { all, get, path, send } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { dialog, whileHere } from './dialog.js';
import { environmentsField } from './environments.js';
import { choice, edited, field } from './form.js';
import { declaredForm } from './inputs.js';
import { previewOf } from './preview.js';
import { go, problem } from './widgets.js';

// updateFields asks what is to change of a blueprint, its inputs and its environments. With no inputs it
// is for several deployments. Its request has only what the user has changed, under the API's names.
export async function updateFields({ blueprint, inputs: present, environments: files = [] }) {
  const signal = whileHere();
  const recent = await get('/blueprints', { _include: 'id', _sort: '-created_at' }, signal);
  const which = choice({ name: 'blueprint', onchange: () => (loading = load()) }, [...new Set([blueprint, ...recent.items.map((b) => b.id)])]);
  const fields = h('div');
  const drafts = new Map();
  let form;
  let environmentGiven = files.length > 0;
  const environments = environmentsField(files, (given) => {
    environmentGiven = given;
    form?.besideEnvironment(given);
  });

  async function load() {
    const wanted = which.value;
    const declared = await get(path`/blueprints/${wanted}/form`, {}, signal).catch((error) => error);
    if (wanted !== which.value) return;
    form?.save(drafts);
    form = undefined;
    if (declared instanceof Error) return fields.replaceChildren(problem(declared));
    form = declaredForm(declared.inputs, { present, groups: declared.groups, mixed: !present });
    form.restore(drafts);
    form.besideEnvironment(environmentGiven);
    environments.element.hidden = !declared.takes_environments && files.length === 0;
    fields.replaceChildren(form.element);
    edited(fields);
  }

  async function request() {
    await loading;
    if (!form) throw new Error(`The blueprint ${which.value} could not be read.`);
    const changes = { ...(which.value !== blueprint && { blueprint_id: which.value }), ...form.changes() };
    return { ...changes, environments: environments.element.hidden ? undefined : await environments.read() };
  }

  let loading = load();
  await loading;
  signal.throwIfAborted();
  return { element: [field('Blueprint', which), environments.element, fields], request };
}

// updating is a dialog's submit and preview. remark may add a warning to the latter.
function updating(id, request, remark) {
  const update = async (how) => send('POST', path`/deployment-updates/${id}/update/initiate`, { ...(await request()), ...how });
  return {
    async preview() {
      const reply = await update({ preview: true });
      return previewOf({ ...reply, warnings: [remark?.(reply), ...(reply.warnings ?? [])].filter(Boolean) });
    },
    submit: async (digest) => go('executions', (await update({ digest })).execution_id),
  };
}

export async function askUpdate(id) {
  const signal = whileHere();
  const [deployment, revisions] = await Promise.all([
    get(path`/deployments/${id}`, {}, signal), all(path`/deployments/${id}/revisions`, { _include: 'revision,environments' }, signal),
  ]);
  const opened = deployment.blueprint_id;
  const fields = await updateFields({ blueprint: opened, inputs: deployment.inputs ?? {}, environments: revisions.at(-1)?.environments ?? [] });
  const remark = ({ old_blueprint_id: now }) => now !== opened && `Since you opened this, someone has changed the blueprint from ${opened} to ${now}.`;
  dialog({ name: `Update ${id}`, verb: 'Update', content: fields.element, ...updating(id, fields.request, remark) });
}

// askRollback with no revision returns to the last good one.
export const askRollback = (id, revision) => dialog({
  name: `Roll ${id} back`, verb: 'Roll back', eager: true, ...updating(id, () => ({ rollback: true, revision })),
  content: h('p', `Returns to the blueprint, inputs and environments of ${revision ? `revision ${revision}` : 'the last good revision'}.`),
});

export const askRepair = (id) => dialog({
  name: `Repair ${id}`, verb: 'Repair', eager: true, ...updating(id, () => ({})),
  content: h('p', 'Updates the deployment to its own blueprint and inputs, which undoes the drift that has been found.'),
});
