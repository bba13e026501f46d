import { path, send } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { addressIn, session } from '../lib/session.js';
import { newPassword } from '../parts/controls.js';
import { dialog } from '../parts/dialog.js';
import { field } from '../parts/form.js';
import { tokenListing } from '../parts/tokens.js';
import { button, empty, heading, panel, table } from '../parts/widgets.js';

export function askPassword(username) {
  const own = username === session.user.username;
  const current = newPassword({ name: 'current', autocomplete: 'current-password', required: !session.administers });
  const [password, again] = [newPassword({ required: true }), newPassword({ name: 'again', required: true })];
  dialog({
    name: `Set the password of ${username}`, verb: 'Set it', everywhere: true,
    content: [
      h('p', `This signs ${own ? 'you' : username} out of each browser. Tokens go on working.`),
      !session.administers && field('Present password', current), field('New password', password), field('New password again', again),
    ],
    async submit() {
      if (password.value !== again.value) throw new Error('The two new passwords differ.');
      await send('POST', path`/users/${username}`, { password: password.value, current_password: current.value || undefined });
      if (own) session.end('Your password is set. Sign in with it.');
    },
  });
}

export async function account(page, signal) {
  const { username, tenants } = session.user;
  fill(page,
    heading(username, {
      facts: [session.administers && 'An administrator, who may do everything in each tenant'],
      actions: button('Set password', () => askPassword(username)),
    }),
    !session.administers && panel('Your roles', null, Object.keys(tenants).length === 0 ? empty('You are in no tenant yet.') : table({
      Tenant: ([name]) => h('a', { href: addressIn(name) }, name),
      Role: ([, { roles }]) => roles.join(', '),
    }, Object.entries(tenants))),
    await tokenListing(signal, username));
}
