import { get, path, send } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { some } from '../lib/format.js';
import { live } from '../lib/live.js';
import { beside, checkbox, nameInput, textInput } from '../parts/controls.js';
import { askDelete, deleteAndLeave } from '../parts/deletion.js';
import { dialog } from '../parts/dialog.js';
import { field } from '../parts/form.js';
import { listing } from '../parts/listing.js';
import { askGrant, grantTable } from '../parts/roles.js';
import { button, empty, go, heading, link, panel, rowButton, table } from '../parts/widgets.js';

const rank = (g) => g.role === 'sys_admin' && [' ', h('span.tag', 'administrators')];

// settings has the fields of a new group, or of one that exists. Its request has those that were changed.
function settings(group) {
  const [claim, administer] = [textInput('oidc_group', { value: group?.oidc_group }), checkbox('administer', group?.role === 'sys_admin')];
  return {
    elements: [
      field('Name at the identity provider', claim, 'With this, the provider says at each sign-in who is in the group.'),
      beside(administer, 'Its members are administrators, who may do everything in each tenant'),
    ],
    request: () => ({
      ...(claim.value !== claim.defaultValue && { oidc_group: claim.value }),
      ...(administer.checked !== administer.defaultChecked && { role: administer.checked ? 'sys_admin' : 'default' }),
    }),
  };
}

function askCreate() {
  const [name, rest] = [textInput('name', { required: true }), settings()];
  dialog({
    name: 'New user group', verb: 'Create', everywhere: true, content: [field('Name', name), rest.elements],
    submit: async () => go('user-groups', (await send('POST', '/user-groups', { group_name: name.value, ...rest.request() })).name),
  });
}

export async function userGroups(page, signal) {
  fill(page, heading('User groups', { actions: button('New user group', askCreate, 'primary') }), await listing(signal, {
    route: '/user-groups', query: { _sort: 'name' }, search: 'Search user groups', whenEmpty: 'No user groups yet. One gives its roles to all its members.',
    columns: {
      Name: (g) => [link('user-groups', g.name), rank(g)],
      Members: (g) => some(g.users),
      Roles: (g) => some(Object.entries(g.tenants).map(([tenant, role]) => `${role} in ${tenant}`)),
    },
  }));
}

function askJoin(group) {
  const [user, suggestions] = nameInput('username', '/users', 'username');
  dialog({
    name: `Add a user to ${group}`, verb: 'Add', everywhere: true, content: [field('User', user, 'They get each of the group’s roles.'), suggestions],
    submit: () => send('PUT', '/user-groups/users', { group_name: group, username: user.value }),
  });
}

const askLeave = (group, username) => dialog({
  name: `Remove ${username} from ${group}`, verb: 'Remove', danger: true, everywhere: true, content: h('p', 'They lose the group’s roles at once.'),
  submit: () => send('DELETE', '/user-groups/users', { group_name: group, username }),
});

export async function userGroup(page, signal, name) {
  const route = path`/user-groups/${name}`;
  let group;
  function change() {
    const fields = settings(group);
    dialog({ name: `Change ${name}`, verb: 'Change', danger: true, everywhere: true, content: fields.elements, submit: () => send('POST', route, fields.request()) });
  }
  const remove = () => askDelete(name, 'Deletes the user group, which must be in no tenant. Its users stay.', () => deleteAndLeave(route, 'user-groups'), { everywhere: true });
  await live(signal, async () => {
    group = await get(route, {}, signal);
    const byHand = !group.oidc_group;
    fill(page,
      heading(name, {
        status: rank(group), facts: [!byHand && `Has the members of ${group.oidc_group} at the identity provider`],
        actions: [button('Change', change), button('Delete', remove)],
      }),
      panel('Roles', button('Give a role', () => askGrant({ kind: 'user-groups', member: name }), 'small'),
        grantTable(Object.entries(group.tenants).map(([tenant, role]) => ({ kind: 'user-groups', member: name, tenant, role })), 'tenant')),
      panel('Members', byHand && button('Add a user', () => askJoin(name), 'small'), group.users.length === 0 ? empty('None.') : table({
        Name: (user) => link('users', user),
        Actions: (user) => rowButton('Remove', user, () => askLeave(name, user)),
      }, group.users)));
  });
}
