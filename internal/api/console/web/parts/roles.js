// A grant is a role that a user or a user group has in a tenant: {kind, member, tenant, role}.

import { send } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { nameInput, select } from './controls.js';
import { dialog } from './dialog.js';
import { field } from './form.js';
import { empty, link, rowButton, table } from './widgets.js';

const kinds = {
  users: { noun: 'User', key: 'username', listedBy: 'username' },
  'user-groups': { noun: 'User group', key: 'group_name', listedBy: 'name' },
};

const roleChoice = (chosen) => select('role', {
  viewer: 'viewer: reads',
  operations: 'operations: also makes deployments and runs workflows',
  user: 'user: also changes blueprints and secrets',
  manager: 'manager: also sees and changes what is private',
}, chosen);

const confining = 'A role above viewer confines a tenant that was never marked as trusted: it can then run no script on the manager.';

const request = (method, { kind, member, tenant, role }) => send(method, `/tenants/${kind}`, { [kinds[kind].key]: member, tenant_name: tenant, role });

// askGrant asks for the member or the tenant, whichever is not given.
export function askGrant({ kind, member, tenant }) {
  const [other, suggestions] = member ? nameInput('tenant', '/tenants', 'name') : nameInput('member', `/${kind}`, kinds[kind].listedBy);
  const role = roleChoice('viewer');
  dialog({
    name: member ? `Give ${member} a role` : `Give a role in ${tenant}`, verb: 'Give it', everywhere: true,
    content: [field(member ? 'Tenant' : kinds[kind].noun, other), suggestions, field('Role', role, confining)],
    submit: () => request('PUT', { kind, member: member ?? other.value, tenant: tenant ?? other.value, role: role.value }),
  });
}

function askChange(grant) {
  const role = roleChoice(grant.role);
  dialog({
    name: `Change the role of ${grant.member} in ${grant.tenant}`, verb: 'Change', everywhere: true, content: field('Role', role, confining),
    submit: () => request('PATCH', { ...grant, role: role.value }),
  });
}

const askRemove = (grant) => dialog({
  name: `Remove ${grant.member} from ${grant.tenant}`, verb: 'Remove', danger: true, everywhere: true,
  content: h('p', 'Takes the role away at once. Whoever is left with none there is shut out, and their schedules stop running.'),
  submit: () => request('DELETE', { ...grant, role: undefined }),
});

// grantTable shows grants by their 'tenant' or their 'member'. One that comes through a group is changed there.
export function grantTable(grants, by) {
  if (grants.length === 0) return empty('None.');
  const subject = (g) => `${g.member} in ${g.tenant}`;
  return table({
    ...(by === 'tenant' ? { Tenant: (g) => link('tenants', g.tenant) } : { Name: (g) => link(g.kind, g.member) }),
    Role: (g) => [g.role, g.through && h('small', ' through ', link('user-groups', g.through))],
    Actions: (g) => !g.through && [rowButton('Change', subject(g), () => askChange(g), g), rowButton('Remove', subject(g), () => askRemove(g), g)],
  }, grants);
}
