import { all, get, path } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { clock, date, number, plural } from '../lib/format.js';
import { live } from '../lib/live.js';
import { listing } from '../parts/listing.js';
import { legend, plot, silence } from '../parts/plot.js';
import { badge, empty, heading, panel, searchBox } from '../parts/widgets.js';

const mostHosts = 10;
const mostPlots = 24;

const agentListing = (signal, deployment) => listing(signal, {
  route: '/agents', query: { deployment_id: deployment, _sort: 'id' }, search: !deployment && 'Search agents', whenEmpty: 'No host has an agent.',
  filters: deployment ? {} : { state: [['', 'Any state'], ['started', 'Started'], ['nonresponsive,failed', 'Not answering'], ['stopped', 'Stopped']] },
  columns: {
    Agent: (a) => h('code', a.id),
    ...(!deployment && { Deployment: (a) => h('a', { href: path`#/deployments/${a.deployment}/agents` }, a.deployment) }),
    State: (a) => badge(a.state),
    Address: (a) => a.ip,
    Version: (a) => a.version,
    'Last contact': (a) => a.last_contact && h('span', { title: date(a.last_contact) }, Date.now() - Date.parse(a.last_contact) < 36e5 ? clock(a.last_contact) : date(a.last_contact)),
  },
});

export async function agents(page, signal) {
  fill(page, heading('Agents', {}), await agentListing(signal));
}

// agentsOf shows a deployment's agents, and plots the metrics of the first few that match.
export async function agentsOf(body, signal, deployment) {
  const [plots, note] = [h('div.plots'), h('small.grow')];
  const [hostFilter, nameFilter] = [searchBox('Filter hosts'), searchBox('Filter metrics')];
  fill(body, panel('Metrics', [note, hostFilter, nameFilter], plots), await agentListing(signal, deployment));
  await live(signal, async () => {
    const { items, metadata } = await get('/agents', { deployment_id: deployment, _mentions: hostFilter.value.trim(), _sort: 'id', _size: mostHosts }, signal);
    const series = await Promise.all(items.map((agent) => all('/agent-metrics', { deployment_id: deployment, host_id: agent.host_id }, signal)));
    const metrics = [...Map.groupBy(series.flat().filter((s) => s.id.toLowerCase().includes(nameFilter.value.trim().toLowerCase())), (s) => s.id)].sort(([a], [b]) => a.localeCompare(b));
    fill(note, metrics.length > 0 && `${Math.min(metrics.length, mostPlots)} of ${plural(metrics.length, 'metric')}, from ${number(items.length)} of ${plural(metadata.pagination.total, 'host')}`);
    const instances = [...new Set(series.flat().map((s) => s.node_instance_id))].sort();
    fill(plots, metrics.length === 0
      ? empty('No metrics to show.')
      : [silence(items), legend(instances), metrics.slice(0, mostPlots).map(([name, of]) => plot(name, of, instances, items))]);
  });
}
