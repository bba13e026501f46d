// The dialogs that start work on a whole deployment group, and that steer it.

import { get, path, send } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { number, plural } from '../lib/format.js';
import { beside, checkbox, select } from './controls.js';
import { dialog, whileHere } from './dialog.js';
import { field } from './form.js';
import { paceFields } from './pace.js';
import { rolloutPreview } from './rolloutpreview.js';
import { updateFields } from './update.js';
import { go } from './widgets.js';
import { workflowFields } from './workflowfields.js';

// rolling is a dialog's preview and submit. Only the latter sends agreed.
const rolling = (route, request, agreed) => ({
  preview: async () => rolloutPreview(await send('POST', route, { ...(await request()), preview: true })),
  submit: async (digest) => go('rollouts', (await send('POST', route, { ...(await request()), ...agreed, digest })).id),
});

// The digest covers who is unfit, and the preview has had them ticked off.
const withoutUnfit = { skip_unfit: true };

export async function askRollout(group) {
  const members = (query) => get('/deployments', { _group_id: group, _include: 'blueprint_id', _size: 1, ...query }, whileHere());
  const { items: [first], metadata } = await members();
  if (!first) throw new Error('The group has no members.');
  const blueprint = first.blueprint_id;
  const others = metadata.pagination.total - (await members({ blueprint_id: blueprint })).metadata.pagination.total;
  const [fields, pace, unify] = [await updateFields({ blueprint }), paceFields({ canaries: 1, max_failures: 0 }), checkbox('unify')];
  dialog({
    name: `Update ${group}`, verb: 'Roll out',
    content: [
      others > 0 && [
        h('p.notice', `Members that run another blueprint than ${blueprint}: ${number(others)}. Each keeps its own, unless you choose a different one below, or tick this.`),
        beside(unify, 'Bring all members to the blueprint below'),
      ],
      fields.element, pace.element,
    ],
    ...rolling('/rollouts', async () => ({
      deployment_group_id: group, blueprint_id: unify.checked ? blueprint : undefined, ...(await fields.request()), ...pace.request(),
    }), withoutUnfit),
  });
}

export const askRollback = (rollout) => dialog({
  name: `Roll ${rollout.deployment_group_id} back`, verb: 'Roll back', eager: true,
  content: h('p', 'Returns each deployment that this rollout has touched to the revision that it had, the last one first.'),
  ...rolling(path`/rollouts/${rollout.id}/rollback`, () => ({}), withoutUnfit),
});

export async function askGroupWorkflow(group) {
  const signal = whileHere();
  const { items: [first] } = await get('/deployments', { _group_id: group, _include: 'id', _size: 1 }, signal);
  if (!first) throw new Error('The group has no members.');
  const [workflow, pace] = [workflowFields('check_status'), paceFields({ max_failures: -1 })];
  await workflow.load(first.id);
  signal.throwIfAborted();
  function request() {
    const { workflow_id, parameters } = workflow.request();
    return { deployment_group_id: group, workflow_id, default_parameters: parameters, ...pace.request() };
  }
  dialog({ name: `Run a workflow on ${group}`, verb: 'Run', content: [workflow.element, pace.element], ...rolling('/execution-groups', request) });
}

const routeOf = (run) => path`/execution-groups/${run.id}`;

export function askCancel(run, name) {
  const how = select('how', { stop: 'Let them finish', cancel: 'Cancel them, once their operations end', 'force-cancel': 'Stop their operations now' });
  dialog({
    name: `Cancel ${name}`, verb: 'Cancel it', danger: true, submit: () => send('POST', routeOf(run), { action: how.value }),
    content: [h('p', 'No more deployments are started. It can be resumed later.'), field('Those that are running', how)],
  });
}

export function askPace(run, name) {
  const pace = paceFields({ concurrency: run.concurrency, max_failures: run.max_failures });
  dialog({ name: `Change the pace of ${name}`, verb: 'Change', content: pace.element, submit: () => send('PATCH', routeOf(run), pace.changes()) });
}

export function askResume(run, name) {
  const { waiting, failed, cancelled } = run.members;
  const [pace, skip] = [paceFields({ concurrency: run.concurrency, max_failures: run.max_failures }), checkbox('skip_failed')];
  dialog({
    name: `Resume ${name}`, verb: 'Resume', danger: run.workflow_id === 'uninstall',
    content: [
      h('p', waiting + cancelled > 0 && `Goes on with ${plural(waiting + cancelled, 'deployment')}. `, failed > 0 && `Tries ${plural(failed, 'failed deployment')} again.`),
      failed > 0 && waiting + cancelled > 0 && beside(skip, 'Leave those that failed as they are'), pace.element,
    ],
    submit: () => send('POST', routeOf(run), { action: 'resume', skip_failed: skip.checked, ...pace.changes() }),
  });
}
