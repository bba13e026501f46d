import { fill, h } from '../lib/dom.js';
import { date } from '../lib/format.js';
import { listing } from '../parts/listing.js';
import { badge, deploymentState, heading, link } from '../parts/widgets.js';

export const deploymentListing = (signal, options) => listing(signal, {
  route: '/deployments',
  columns: {
    Name: (d) => link('deployments', d.id, d.display_name || d.id),
    Status: (d) => badge(deploymentState(d)),
    Blueprint: (d) => link('blueprints', d.blueprint_id),
    Labels: (d) => d.labels?.slice(0, 5).map(({ key, value }) => h('span.tag', `${key}: ${value}`)),
    Created: (d) => date(d.created_at),
  },
  ...options,
});

export async function deployments(page, signal) {
  const whenEmpty = ['No deployments yet. Make one from a ', h('a', { href: '#/blueprints' }, 'blueprint'), '.'];
  fill(page, heading('Deployments', {}), await deploymentListing(signal, { search: 'Search deployments', whenEmpty }));
}
