import { all, path } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { date, number, some } from '../lib/format.js';
import { live } from '../lib/live.js';
import { session } from '../lib/session.js';
import { cause } from './preview.js';
import { askRollback } from './update.js';
import { badge, link, values } from './widgets.js';

const mostShown = 50;
const nodeWords = { add: 'Added', remove: 'Removed', modify: 'Changed' };

function differences(revision, before) {
  const [old, wanted] = [before, revision].map((r) => r.environments?.join('\n'));
  const nodes = Map.groupBy(revision.steps ?? [], (step) => step.action);
  const found = [
    before.blueprint_id !== revision.blueprint_id && cause({ path: 'blueprint', old: before.blueprint_id, new: revision.blueprint_id }),
    old !== wanted && cause({ path: 'environments', old, new: wanted }),
    ...(revision.input_changes ?? []).map(cause),
    ...[...nodes].map(([action, steps]) => h('p', h('span.muted', `${nodeWords[action]}: `), some(steps.map((step) => step.entity_id.at(-1))))),
  ].filter(Boolean);
  return found.length > 0 ? found : h('p.muted', 'No input or node changed.');
}

export async function revisionsTab(body, signal, now) {
  const { id } = now();
  let revisions, basis;

  function entry(revision, i) {
    const { revision: n, status, execution_id: execution, returns_to_revision: returns } = revision;
    const present = i === revisions.length - 1;
    const offered = !present && !revision.expired && session.has('operations') && !['in_progress', 'held'].includes(now().condition);
    return h('section.panel.revision',
      h('header', h('h2', `Revision ${n}`), present && h('span.tag', 'present'),
        status && status !== 'terminated' && badge(status === 'started' ? 'running' : status),
        h('small.grow', execution ? link('executions', execution, returns ? `Rollback to ${returns}` : 'Update') : 'Created', ` ${date(revision.created_at)} by ${revision.created_by}`),
        revision.expired && h('small', 'Its files have expired.'),
        offered && h('button', { type: 'button', onclick: () => askRollback(id, n) }, `Roll back to ${n}`)),
      h('div.findings', i > 0
        ? differences(revision, revisions[i - 1])
        : [h('p', h('span.muted', 'Blueprint: '), revision.blueprint_id), Object.keys(revision.inputs ?? {}).length > 0 && values(revision.inputs)]));
  }

  await live(signal, async () => {
    const present = JSON.stringify([now().latest_execution, now().latest_execution_status, now().blueprint_id, now().inputs]);
    if (present !== basis) revisions = await all(path`/deployments/${id}/revisions`, {}, signal);
    basis = present;
    const first = Math.max(0, revisions.length - mostShown);
    fill(body, revisions.slice(first).map((revision, i) => entry(revision, first + i)).reverse(), first > 0 && h('p.muted', `and ${number(first)} earlier ones`));
  });
}
