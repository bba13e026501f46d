import { path, send } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { date } from '../lib/format.js';
import { session } from '../lib/session.js';
import { disclose, select, textInput } from './controls.js';
import { dialog } from './dialog.js';
import { field } from './form.js';
import { listing } from './listing.js';
import { button, rowButton } from './widgets.js';

function askCreate() {
  const description = textInput('description', { required: true });
  const expiry = select('expiry', { '+1d': 'In a day', '+30d': 'In 30 days', '+1y': 'In a year', '': 'Never' }, '+30d');
  dialog({
    name: 'New token', verb: 'Create', everywhere: true,
    content: [h('p', 'A token can do all that you can, in each of your tenants.'), field('What it is for', description), field('Expires', expiry)],
    async submit() {
      const { value } = await send('POST', '/tokens', { description: description.value, expiration_date: expiry.value });
      return () => disclose({ name: 'Your new token', text: value, remark: 'Copy it now. It is not shown again.', everywhere: true });
    },
  });
}

const askRevoke = (token) => dialog({
  name: `Revoke ${token.description || token.id}`, verb: 'Revoke', danger: true, everywhere: true,
  content: h('p', `Whoever uses the token ${token.id} of ${token.username} is signed out at once, as are the sessions that it began.`),
  submit: () => send('DELETE', path`/tokens/${token.id}`),
});

// tokenListing has a user's tokens and sessions. Only they can make one.
export const tokenListing = (signal, username) => listing(signal, {
  name: 'Tokens and sessions', route: '/tokens', query: { username }, whenEmpty: 'None.',
  tools: username === session.user.username && button('New token', askCreate, 'small'),
  columns: {
    For: (t) => [t.description, ' ', h('code.muted', t.id)],
    Made: (t) => date(t.created_at),
    'Last used': (t) => date(t.last_used) || 'never',
    Expires: (t) => date(t.expiration_date) || 'never',
    Actions: (t) => rowButton('Revoke', `${t.description} ${t.id}`, () => askRevoke(t)),
  },
});
