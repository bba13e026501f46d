import { get, send } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { session } from '../lib/session.js';
import { field } from '../parts/form.js';
import { problem } from '../parts/widgets.js';

// signIn resolves with the user, once there is one.
export const signIn = (notice) => new Promise((resolve) => {
  const username = h('input', { name: 'username', autocomplete: 'username' });
  const secret = h('input', { name: 'secret', type: 'password', required: true, autocomplete: 'current-password' });
  const [outcome, provider] = [h('div'), h('div')];
  get('/session/methods').then(
    ({ oidc }) => fill(provider, oidc && h('a.button', { href: '/api/v3.1/session/oidc', onclick: () => session.leaveForProvider() }, 'Use single sign-on')),
    (error) => fill(outcome, problem(error)));

  function onsubmit(event) {
    event.preventDefault();
    const credentials = username.value ? { username: username.value, password: secret.value } : { token: secret.value.trim() };
    send('POST', '/session', credentials).then(resolve, (error) => fill(outcome, problem(error)));
  }

  document.title = 'Sign in · cfy-go';
  document.body.replaceChildren(h('main.signin', h('form.panel', { onsubmit },
    h('div.title', h('img', { src: '/console/icon.svg', alt: '', width: 28, height: 28 }), h('h1', 'Sign in to cfy-go')),
    notice && h('p.notice', { role: 'status' }, notice),
    field('Username', username),
    field('Password or token', secret, 'A token needs no username. The first is in admin.token, in the data folder.'),
    outcome,
    h('button.primary', { type: 'submit' }, 'Sign in'),
    provider)));
  username.focus();
});
