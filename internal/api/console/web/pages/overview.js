// The first page: what needs someone's attention in the tenant, the gravest first.

import { all, get } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { date, elapsed, number, plural, title } from '../lib/format.js';
import { live } from '../lib/live.js';
import { having, tiles, troubles } from '../parts/health.js';
import { badge, empty, executionState, failureText, heading, link, panel, progress, table } from '../parts/widgets.js';
import { deploymentLink } from './deployments.js';
import { running } from './executions.js';
import { runColumns } from './rollouts.js';
import { lastRun, nextRun } from './schedules.js';

const mostShown = 8;
const rolloutsExamined = 200;

const sum = (counts, conditions) => conditions.reduce((total, condition) => total + (counts.get(condition) ?? 0), 0);

// excerpt is a panel of the first few of something, or nothing if there are none.
const excerpt = (name, href, columns, items, total) =>
  total > 0 && panel(name, h('a', { href, 'aria-label': `${name}: see all` }, total > items.length ? `See all ${number(total)}` : 'See all'), table(columns, items));

// finder gives a function of a signal, which reads an excerpt.
const finder = (name, href, route, query, columns) => async (signal) => {
  const { items, metadata } = await get(route, { _sort: '-created_at', _size: mostShown, ...query }, signal);
  return excerpt(name, href, columns, items, metadata.pagination.total);
};

const silentAgents = finder('Agents that do not answer', '#/agents?state=nonresponsive,failed', '/agents', { state: ['nonresponsive', 'failed'] }, {
  Agent: (a) => h('code', a.id),
  Deployment: (a) => link('deployments', a.deployment),
  State: (a) => badge(a.state),
  'Last contact': (a) => date(a.last_contact) || 'never',
});

const failingSchedules = finder('Schedules whose last run failed', '#/schedules', '/execution-schedules', { latest_execution_status: 'failed' }, {
  Schedule: (s) => h('b', s.id),
  Deployment: (s) => link('deployments', s.deployment_id),
  'Last run': lastRun,
  Next: nextRun,
});

const rollingOut = finder('Running on groups', `#/rollouts?status=${running}`, '/execution-groups', { status: running }, runColumns);

const underWay = finder('Running now', `#/executions?status=${running}`, '/executions', { status: running, _sort: 'created_at' }, {
  Workflow: (e) => link('executions', e.id, title(e.workflow_id)),
  Deployment: (e) => link('deployments', e.deployment_id),
  Status: (e) => [badge(executionState(e)), ' ', progress(e), ` ${number(e.finished_operations)} of ${number(e.total_operations)}`],
  For: elapsed,
});

function reason(d, failure) {
  if (failure && d.condition === 'failed') return [link('executions', failure.id, title(failure.workflow_id)), failureText(failure.error, 'small')];
  return {
    broken: `A check found ${plural(d.unavailable_instances, 'instance')} broken.`,
    update_unfinished: 'Its last update did not finish.',
    partly_installed: 'Some of its instances are not started.',
    held: 'Its adoption waits to be confirmed.',
    drifted: `A check found ${plural(d.drifted_instances, 'instance')} drifted.`,
  }[d.condition];
}

async function troubled(counts, signal) {
  const found = [];
  for (const condition of troubles.filter((c) => counts.has(c))) {
    if (found.length < mostShown) found.push(...(await get('/deployments', { condition, _sort: '-created_at', _size: mostShown - found.length }, signal)).items);
  }
  const id = found.filter((d) => d.condition === 'failed').map((d) => d.latest_execution);
  const failures = id.length > 0 ? (await get('/executions', { id, status: 'failed', _include: 'id,workflow_id,error' }, signal)).items : [];
  return excerpt('Deployments that need attention', having('#/deployments', troubles), {
    Deployment: deploymentLink,
    Status: (d) => badge(d.condition),
    Why: (d) => reason(d, failures.find((e) => e.id === d.latest_execution)),
  }, found, sum(counts, troubles));
}

// stoppedRollouts leaves out one that a later rollout or rollback has followed, or whose group is gone.
async function stoppedRollouts(signal) {
  const { items } = await get('/execution-groups', { workflow_id: 'update', _sort: '-created_at', _size: rolloutsExamined }, signal);
  const latest = [...Map.groupBy(items, (run) => run.deployment_group_id).values()].map(([run]) => run).filter((run) => run.error || run.status === 'cancelled');
  if (latest.length === 0) return null;
  const present = await all('/deployment-groups', { id: latest.map((run) => run.deployment_group_id), _include: 'id' }, signal);
  const stopped = latest.filter((run) => present.some((group) => group.id === run.deployment_group_id));
  const { Started, ...columns } = runColumns;
  return excerpt('Rollouts that stopped or failed', '#/rollouts', { ...columns, Why: (run) => run.error }, stopped.slice(0, mostShown), stopped.length);
}

export async function overview(page, signal) {
  const [counted, rollouts, deployments, agents, schedules, groupRuns, runs] = Array.from({ length: 7 }, () => h('div'));
  const slots = [rollouts, deployments, agents, schedules];
  const calm = h('section.panel');
  const show = (slot, find, pause) => live(signal, async () => {
    fill(slot, await find(signal));
    calm.hidden = slots.some((other) => other.hasChildNodes());
  }, pause);

  async function census() {
    const { items } = await get('/summary/deployments', { _target_field: 'condition' }, signal);
    const counts = new Map(items.map((item) => [item.condition, item.deployments]));
    fill(counted, await tiles('#/deployments', (conditions) => sum(counts, conditions)));
    fill(calm, counts.size > 0 ? empty('Nothing needs attention.') : empty('No deployments yet. Make one from a ', h('a', { href: '#/blueprints' }, 'blueprint'), '.'));
    return troubled(counts, signal);
  }

  // No index tells the states of agents and schedules, so those are read less often.
  await Promise.all([
    show(deployments, census, 2000), show(rollouts, stoppedRollouts, 3000), show(groupRuns, rollingOut, 2000), show(runs, underWay, 2000),
    show(agents, silentAgents, 10_000), show(schedules, failingSchedules, 10_000),
  ]);
  fill(page, heading('Overview', {}), counted, calm, slots, groupRuns, runs);
}
