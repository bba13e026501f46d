// A run is an execution group: a workflow on each member of a deployment group. One of updates is a rollout.

import { get, path } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { date, elapsed, number, some, title, words } from '../lib/format.js';
import { live } from '../lib/live.js';
import { session } from '../lib/session.js';
import { askCancel, askPace, askResume, askRollback } from '../parts/fleetwork.js';
import { meter } from '../parts/health.js';
import { listing } from '../parts/listing.js';
import { paceText } from '../parts/pace.js';
import { badge, button, failureText, heading, link, panel, table, tone } from '../parts/widgets.js';
import { running, statusFilter } from './executions.js';

const mostFailures = 10;
const memberStates = ['succeeded', 'failed', 'cancelled', 'running', 'skipped', 'waiting'];

const ended = (run) => !running.includes(run.status);

const kindOf = (run) => (run.rollback_of ? 'rollback' : run.workflow_id);

function stateBadge(run) {
  if (run.status === 'failed' && run.members.waiting > 0) return h('span.badge.bad', 'stopped');
  if (run.status !== 'started') return badge(run.status === 'terminated' ? 'completed' : run.status);
  if (run.error) return h('span.badge.bad', 'stopping');
  return run.concurrency === 0 ? h('span.badge.warn', 'paused') : badge('running');
}

const memberTone = (state) => (state === 'waiting' ? 'faint' : tone(state));

const progressOf = (run) => meter(memberStates.map((state) => [run.members[state], state, memberTone(state)]));

const target = (run) => [run.blueprint_id && `to ${run.blueprint_id}`, run.input_names && `sets ${some(run.input_names)}`].filter(Boolean).join(', ');

export const runColumns = {
  What: (run) => [link('rollouts', run.id, title(kindOf(run))), target(run) && h('small.line', target(run))],
  Group: (run) => link('groups', run.deployment_group_id),
  // Only the rollback itself tells how far it has come.
  Status: (run) => [stateBadge(run), run.rolled_back_by && h('small.line', link('rollouts', run.rolled_back_by, 'has a rollback'))],
  Deployments: progressOf,
  Started: (run) => [date(run.created_at), h('small.line', `by ${run.created_by}`)],
};

export function runListing(signal, group) {
  const { Group, ...ofOneGroup } = runColumns;
  return listing(signal, {
    route: '/execution-groups', query: { deployment_group_id: group }, filters: statusFilter, columns: group ? ofOneGroup : runColumns,
    whenEmpty: group ? 'Nothing has run on the group yet.' : ['None yet. Start one from a ', h('a', { href: '#/groups' }, 'group'), '.'],
  });
}

export async function rollouts(page, signal) {
  fill(page, heading('Rollouts', { facts: ['Updates and workflows that run on whole groups'] }), await runListing(signal));
}

const memberColumns = {
  Deployment: (m) => [link('deployments', m.deployment_id), ' ', m.canary && h('span.tag', 'canary')],
  State: (m) => (m.state === 'waiting' ? h('span.badge.idle', 'waiting') : badge(m.state)),
  Why: (m) => failureText(m.reason),
  Log: (m) => m.execution_id && h('a', { href: path`#/executions/${m.execution_id}`, 'aria-label': `Execution of ${m.deployment_id}` }, 'Execution'),
};

function actions(now) {
  const run = now();
  const name = `the ${words(kindOf(run))} of ${run.deployment_group_id}`;
  const { succeeded, failed, cancelled } = run.members;
  if (!ended(run)) return [run.status === 'started' && button('Pace', () => askPace(now(), name)), button('Cancel', () => askCancel(now(), name))];
  return !run.rolled_back_by && [
    run.workflow_id === 'update' && succeeded + failed + cancelled > 0 && button('Roll back', () => askRollback(now())),
    run.status !== 'terminated' && button('Resume', () => askResume(now(), name), 'primary'),
  ];
}

// The reply would otherwise name each of thousands of executions.
const brief = 'id,deployment_group_id,workflow_id,status,error,blueprint_id,input_names,rollback_of,rolled_back_by,'
  + 'concurrency,canaries,max_failures,members,created_at,created_by,ended_at';

export async function rollout(page, signal, id) {
  const route = path`/execution-groups/${id}`;
  const head = h('div.stack');
  let run;
  await live(signal, async () => {
    run = await get(route, { _include: brief }, signal);
    const failures = run.members.failed > 0 ? (await get(`${route}/members`, { state: 'failed', _size: mostFailures }, signal)).items : [];
    const rollback = run.rolled_back_by && await get(path`/execution-groups/${run.rolled_back_by}`, { _include: brief }, signal);
    const { State, ...columns } = memberColumns;
    document.title = `${title(kindOf(run))} ${run.deployment_group_id} · ${session.tenant} · cfy-go`;
    fill(head,
      heading([title(kindOf(run)), ' ', link('groups', run.deployment_group_id)], {
        status: rollback?.status === 'terminated' ? badge('rolled_back') : stateBadge(run),
        facts: [
          title(target(run)), run.rollback_of && ['Takes back ', link('rollouts', run.rollback_of, 'a rollout')],
          rollback && [link('rollouts', rollback.id, 'Its rollback'), ' ', stateBadge(rollback)],
          paceText(run), elapsed({ started_at: run.created_at, ended_at: run.ended_at }), `${date(run.created_at)} by ${run.created_by}`,
        ],
        actions: session.has('operations') && actions(() => run),
      }),
      h('div', run.error && h('p.problem', run.error.charAt(0).toUpperCase() + run.error.slice(1))),
      h('section.panel.progress', { 'aria-label': 'Progress' }, progressOf(run)),
      failures.length > 0 && panel('Failed',
        run.members.failed > mostFailures && h('a', { href: `${path`#/rollouts/${id}`}?state=failed` }, `See all ${number(run.members.failed)}`), table(columns, failures)));
  });
  fill(page, head, await listing(signal, {
    name: 'Deployments', route: `${route}/members`, query: { _sort: '' }, columns: memberColumns, whenEmpty: 'None.',
    filters: { state: [['', 'Any state'], ...memberStates.map((state) => [state, title(state)])] },
  }));
}
