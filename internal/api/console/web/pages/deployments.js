import { fill, h } from '../lib/dom.js';
import { date } from '../lib/format.js';
import { conditionFilter } from '../parts/health.js';
import { listing } from '../parts/listing.js';
import { badge, heading, labels, link, reach } from '../parts/widgets.js';

export const deploymentLink = (d) =>
  [link('deployments', d.id, d.display_name || d.id), d.display_name && d.display_name !== d.id && h('small', ` ${d.id}`), reach(d)];

export const deploymentListing = (signal, options) => listing(signal, {
  route: '/deployments',
  columns: {
    Name: (d) => deploymentLink(d),
    Status: (d) => badge(d.condition),
    Blueprint: (d) => link('blueprints', d.blueprint_id),
    Labels: (d) => labels(d.labels),
    Created: (d) => date(d.created_at),
  },
  ...options,
});

export async function deployments(page, signal) {
  const whenEmpty = ['No deployments yet. Make one from a ', h('a', { href: '#/blueprints' }, 'blueprint'), '.'];
  fill(page, heading('Deployments', {}), await deploymentListing(signal, { search: 'Search names and labels', filters: conditionFilter, whenEmpty }));
}
