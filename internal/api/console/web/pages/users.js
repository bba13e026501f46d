import { get, path, send } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { date, some } from '../lib/format.js';
import { live } from '../lib/live.js';
import { session } from '../lib/session.js';
import { beside, checkbox, newPassword, textInput } from '../parts/controls.js';
import { askDelete, deleteAndLeave } from '../parts/deletion.js';
import { dialog } from '../parts/dialog.js';
import { field } from '../parts/form.js';
import { listing } from '../parts/listing.js';
import { askGrant, grantTable } from '../parts/roles.js';
import { tokenListing } from '../parts/tokens.js';
import { button, go, heading, link, panel } from '../parts/widgets.js';
import { askPassword } from './account.js';

// The first administrator cannot be deleted, deactivated or demoted.
const founder = 'admin';

function standing(u) {
  if (!u.active) return h('span.badge.idle', 'deactivated');
  return u.is_locked ? h('span.badge.warn', 'locked') : h('span.badge.good', 'active');
}

function rank(u) {
  const through = u.group_system_roles?.sys_admin;
  return (u.role === 'sys_admin' || through) && [' ', h('span.tag', 'administrator', u.role !== 'sys_admin' && ` through ${some(through)}`)];
}

function askCreate() {
  const [name, password, subject, administers] = [textInput('username', { required: true }), newPassword(), textInput('subject'), checkbox('administers')];
  dialog({
    name: 'New user', verb: 'Create', everywhere: true,
    content: [
      field('Username', name), field('Password', password),
      field('Name at the identity provider', subject, 'For single sign-on. With this, a user needs no password.'),
      beside(administers, 'An administrator, who may do everything in each tenant'),
    ],
    async submit() {
      const request = { username: name.value, password: password.value, oidc_subject: subject.value, role: administers.checked ? 'sys_admin' : 'default' };
      go('users', (await send('PUT', '/users', request)).username);
    },
  });
}

export async function users(page, signal) {
  fill(page, heading('Users', { actions: button('New user', askCreate, 'primary') }), await listing(signal, {
    route: '/users', query: { _sort: 'username' }, search: 'Search users',
    columns: {
      Name: (u) => [link('users', u.username), rank(u)],
      State: standing,
      Roles: (u) => some(Object.entries(u.tenants).map(([tenant, { roles }]) => `${roles.join(' and ')} in ${tenant}`)),
      'Last sign-in': (u) => date(u.last_login_at) || 'never',
    },
  }));
}

function actions(u) {
  const { username: name } = u;
  const route = path`/users/${name}`;
  const change = (verb, effect, request, danger) =>
    button(verb, () => dialog({ name: `${verb}: ${name}`, verb, danger, everywhere: true, content: h('p', effect), submit: () => send('POST', route, request) }));
  const remove = () => askDelete(name, 'Deletes the user and their tokens. What they kept private is left to the tenants’ managers.',
    () => deleteAndLeave(route, 'users'), { everywhere: true });
  return [
    u.is_locked && change('Unlock', 'Forgets the wrong passwords that were tried.', { action: 'unlock' }),
    button('Set password', () => askPassword(name)),
    name !== founder && name !== session.user.username && [
      u.role === 'sys_admin'
        ? change('Demote', 'Leaves them only the roles that they have in tenants.', { role: 'default' }, true)
        : change('Make administrator', 'Lets them do everything in each tenant, and keep the users.', { role: 'sys_admin' }, true),
      u.active
        ? change('Deactivate', 'Shuts them out of every tenant at once. Their schedules stop running.', { action: 'deactivate' }, true)
        : change('Activate', 'Lets them sign in, and use their tokens, again.', { action: 'activate' }),
      button('Delete', remove),
    ],
  ];
}

const grantsOf = ({ username: member, tenant_roles: { direct, groups } }) => [
  ...Object.entries(direct).map(([tenant, role]) => ({ kind: 'users', member, tenant, role })),
  ...Object.entries(groups ?? {}).flatMap(([tenant, byRole]) =>
    Object.entries(byRole).flatMap(([role, names]) => names.map((through) => ({ tenant, role, through })))),
];

export async function user(page, signal, name) {
  const head = h('div.stack');
  await live(signal, async () => {
    const u = await get(path`/users/${name}`, {}, signal);
    fill(head,
      heading(name, {
        status: [standing(u), rank(u)],
        facts: [
          u.last_login_at ? `Last signed in ${date(u.last_login_at)}` : 'Has never signed in', u.oidc_subject && `${u.oidc_subject} at the identity provider`,
          u.groups.length > 0 && ['In ', u.groups.map((group, i) => [i > 0 && ', ', link('user-groups', group)])],
        ],
        actions: actions(u),
      }),
      panel('Roles', button('Give a role', () => askGrant({ kind: 'users', member: name }), 'small'), grantTable(grantsOf(u), 'tenant')));
  });
  fill(page, head, await tokenListing(signal, name));
}
