import { get, path, send } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { some } from '../lib/format.js';
import { live } from '../lib/live.js';
import { addressIn, session } from '../lib/session.js';
import { textInput } from '../parts/controls.js';
import { askDelete, deleteAndLeave } from '../parts/deletion.js';
import { dialog } from '../parts/dialog.js';
import { field } from '../parts/form.js';
import { listing } from '../parts/listing.js';
import { askGrant, grantTable } from '../parts/roles.js';
import { button, go, heading, link, panel } from '../parts/widgets.js';

const trust = (t) => h('span.tag', t.trusted ? 'trusted' : 'confined');

// The shell lists the tenants too.
const tellShell = () => dispatchEvent(new Event('tenants'));

function askCreate() {
  const name = textInput('name', { required: true });
  dialog({
    name: 'New tenant', verb: 'Create', everywhere: true, content: field('Name', name),
    async submit() {
      go('tenants', (await send('POST', path`/tenants/${name.value}`)).name);
      tellShell();
    },
  });
}

export async function tenants(page, signal) {
  fill(page, heading('Tenants', { actions: button('New tenant', askCreate, 'primary') }), await listing(signal, {
    route: '/tenants', query: { _sort: 'name' }, search: 'Search tenants',
    columns: { Name: (t) => link('tenants', t.name), Trust: trust, Users: (t) => some(Object.keys(t.users)), 'User groups': (t) => some(Object.keys(t.groups ?? {})) },
  }));
}

function askTrust(name, trusted) {
  const verb = trusted ? 'Trust' : 'Confine';
  dialog({
    name: `${verb} ${name}`, verb, danger: true, everywhere: true,
    content: h('p', trusted
      ? 'Its blueprints may then run scripts on the manager. That makes its members as powerful as the daemon, which reads every tenant’s secrets.'
      : 'From the next execution on, its blueprints may not run scripts on the manager, nor use its files or credentials.'),
    submit: () => send('POST', path`/tenants/${name}/trust`, { trusted }),
  });
}

export async function tenant(page, signal, name) {
  const route = path`/tenants/${name}`;
  const remove = () => askDelete(name, 'Deletes the tenant, which must be empty and have no members.', async () => {
    await deleteAndLeave(route, 'tenants');
    if (name === session.tenant) location.replace(addressIn('default_tenant', '#/tenants'));
    else tellShell();
  }, { everywhere: true });
  const members = (kind, heading, verb, roles) => panel(heading, button(verb, () => askGrant({ kind, tenant: name }), 'small'),
    grantTable(Object.entries(roles ?? {}).map(([member, role]) => ({ kind, member, tenant: name, role })), 'member'));
  await live(signal, async () => {
    const t = await get(route, {}, signal);
    fill(page,
      heading(name, {
        status: trust(t),
        actions: [
          h('a.button', { href: addressIn(name) }, 'Enter'),
          button(t.trusted ? 'Confine' : 'Trust', () => askTrust(name, !t.trusted)), name !== 'default_tenant' && button('Delete', remove),
        ],
      }),
      members('users', 'Users', 'Add a user', t.user_roles.direct),
      members('user-groups', 'User groups', 'Add a user group', t.groups));
  });
}
