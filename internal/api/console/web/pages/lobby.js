import { fill, h } from '../lib/dom.js';
import { addressIn, session } from '../lib/session.js';
import { heading } from '../parts/widgets.js';

// lobby stands in for a tenant's page, when the address names no tenant of the user's.
export function lobby(page) {
  const { tenant, tenants, user } = session;
  if (tenants.length === 0) {
    fill(page, heading('You are in no tenant yet', {}), h('p', `Ask an administrator to give ${user.username} a role in one.`));
    return;
  }
  fill(page, heading('Choose a tenant', {}),
    h('p', tenant ? `You have no role in a tenant named ${tenant}.` : 'This link does not say which of your tenants it is for.'),
    h('ul.choices', tenants.map((name) => h('li', h('a.button', { href: addressIn(name, tenant ? '' : location.hash) }, name)))));
}
