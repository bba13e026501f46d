import { all, get, send } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { date, plural, some } from '../lib/format.js';
import { live } from '../lib/live.js';
import { session } from '../lib/session.js';
import { plainText } from '../lib/terminal.js';
import { exists } from '../lib/trouble.js';
import { opener } from './dialog.js';
import { changedLines } from './preview.js';
import { askRepair } from './update.js';
import { button, empty, link } from './widgets.js';

const mostShown = 100;

// driftOf shows each finding as a change from what should be to what is.
export const driftOf = (instance) => exists(instance) && instance.drift?.map(({ field, wanted, actual }) =>
  (field ? h('div.cause', h('code', field), h('small', ' should be (-), and is (+)'), changedLines(wanted, actual)) : h('p.notice', plainText(actual))));

function findings(instances) {
  const groups = [...Map.groupBy(instances, (i) => JSON.stringify([i.node_id, i.drift])).values()];
  return h('div.findings',
    groups.slice(0, mostShown).map((alike) => h('div.change.warn',
      h('p', h('b', alike[0].node_id), ` ${plural(alike.length, 'instance')}`), h('small', some(alike.map((i) => i.id))), driftOf(alike[0]))),
    groups.length > mostShown && h('p.muted', `and ${plural(groups.length - mostShown, 'other finding')}`));
}

// A check that did not end well may have looked at nothing.
function verdict(check) {
  if (!check) return 'No check for drift has been run.';
  if (!check.ended_at || check.status === 'started') return 'Checking…';
  return check.status === 'terminated' ? 'The last check found no drift, in the nodes that can be checked.' : 'No drift is known, but the last check did not succeed.';
}

export async function driftTab(body, signal, now) {
  const { id } = now();
  // Findings are no failure here, as they are for a command's exit code.
  const check = opener(() => send('POST', '/executions', { deployment_id: id, workflow_id: 'check_drift', parameters: { report: false }, allow_custom_parameters: true }));
  await live(signal, async () => {
    const [instances, checks] = await Promise.all([
      all('/node-instances', { deployment_id: id, _include: 'id,node_id,state,drift' }, signal),
      get('/executions', { deployment_id: id, workflow_id: 'check_drift', is_dry_run: false, _sort: '-created_at', _size: 1 }, signal),
    ]);
    const drifted = instances.filter((instance) => exists(instance) && instance.drift?.length > 0);
    const [last] = checks.items;
    const offered = session.has('operations') && now().live_instances > 0 && now().condition !== 'held';
    fill(body, h('section.panel.drift',
      h('header', h('h2', 'Drift'), h('small.grow', last && link('executions', last.id, `Last checked ${date(last.created_at)}`)),
        offered && [button('Check now', check), drifted.length > 0 && button('Repair', () => askRepair(id), 'primary')]),
      drifted.length > 0 ? findings(drifted) : empty(verdict(last))));
  });
}
