// The first page: what needs someone's attention in the tenant, the gravest first.

import { get } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { date, elapsed, number, plural, title } from '../lib/format.js';
import { live } from '../lib/live.js';
import { badge, empty, executionState, heading, link, panel, progress, table } from '../parts/widgets.js';
import { deploymentLink, troubles } from './deployments.js';
import { running } from './executions.js';
import { lastRun, nextRun } from './schedules.js';

const mostShown = 8;

const having = (conditions) => `#/deployments?${new URLSearchParams({ condition: conditions })}`;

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

const underWay = finder('Running now', `#/executions?status=${running}`, '/executions', { status: running, _sort: 'created_at' }, {
  Workflow: (e) => link('executions', e.id, title(e.workflow_id)),
  Deployment: (e) => link('deployments', e.deployment_id),
  Status: (e) => [badge(executionState(e)), ' ', progress(e), ` ${number(e.finished_operations)} of ${number(e.total_operations)}`],
  For: elapsed,
});

function reason(d, failure) {
  if (failure && d.condition === 'failed') return [link('executions', failure.id, title(failure.workflow_id)), h('small.clamp', failure.error)];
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
  return excerpt('Deployments that need attention', having(troubles), {
    Deployment: deploymentLink,
    Status: (d) => badge(d.condition),
    Why: (d) => reason(d, failures.find((e) => e.id === d.latest_execution)),
  }, found, sum(counts, troubles));
}

function tiles(counts) {
  const tile = (name, conditions, tone) => {
    const count = sum(counts, conditions);
    return h(`a.panel.tile.${count > 0 ? tone : ''}`, { href: having(conditions) }, h('b', number(count)), ` ${name}`);
  };
  return h('nav.tiles', { 'aria-label': 'Deployments by status' },
    tile(sum(counts, troubles) === 1 ? 'needs attention' : 'need attention', troubles, 'bad'), tile('in progress', ['in_progress'], 'busy'),
    tile('installed', ['installed'], 'good'), tile('not installed', ['not_installed'], ''));
}

export async function overview(page, signal) {
  const [counted, deployments, agents, schedules, runs] = Array.from({ length: 5 }, () => h('div'));
  const slots = [deployments, agents, schedules];
  const calm = h('section.panel');
  const show = (slot, find, pause) => live(signal, async () => {
    fill(slot, await find(signal));
    calm.hidden = slots.some((other) => other.hasChildNodes());
  }, pause);

  async function census() {
    const { items } = await get('/summary/deployments', { _target_field: 'condition' }, signal);
    const counts = new Map(items.map((item) => [item.condition, item.deployments]));
    fill(counted, tiles(counts));
    fill(calm, counts.size > 0 ? empty('Nothing needs attention.') : empty('No deployments yet. Make one from a ', h('a', { href: '#/blueprints' }, 'blueprint'), '.'));
    return troubled(counts, signal);
  }

  // No index tells the states of agents and schedules, so those are read less often.
  await Promise.all([show(deployments, census, 2000), show(runs, underWay, 2000), show(agents, silentAgents, 10_000), show(schedules, failingSchedules, 10_000)]);
  fill(page, heading('Overview', {}), counted, calm, slots, runs);
}
