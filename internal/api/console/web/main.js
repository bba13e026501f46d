import { all, away, get, send } from './lib/api.js';
import { fill, h } from './lib/dom.js';
import { title } from './lib/format.js';
import { warn } from './lib/live.js';
import { addressIn, session } from './lib/session.js';
import { agents } from './pages/agents.js';
import { blueprint, blueprints } from './pages/blueprints.js';
import { deployment } from './pages/deployment.js';
import { deployments } from './pages/deployments.js';
import { execution } from './pages/execution.js';
import { executions } from './pages/executions.js';
import { lobby } from './pages/lobby.js';
import { signIn } from './pages/signin.js';
import { choice } from './parts/form.js';
import { button, problem, tabs } from './parts/widgets.js';

// #/SECTION shows the first of a section's pages, and #/SECTION/ID the second.
const sections = new Map(Object.entries({
  deployments: [deployments, deployment], blueprints: [blueprints, blueprint], executions: [executions, execution], agents: [agents],
}));
const navigation = h('div.grow');
const main = h('main', { tabindex: -1 });
let visit = new AbortController();

async function route() {
  visit.abort();
  if (!session.user) return;
  const { signal } = (visit = new AbortController());
  const page = h('div.stack');
  warn();
  main.replaceChildren(page);
  main.focus({ preventScroll: true });
  try {
    const [section = 'deployments', ...rest] = location.hash.slice(1).split('/').filter(Boolean).map(decodeURIComponent);
    const show = session.tenants.includes(session.tenant) ? sections.get(section)?.[Math.min(rest.length, 1)] : lobby;
    fill(navigation, tabs('Sections', [...sections.keys()].map((name) => [title(name), `#/${name}`]), title(section)));
    document.title = `${rest[0] ?? title(section)} · cfy-go`;
    if (!show) throw new Error('There is no such page.');
    await show(page, signal, ...rest);
  } catch (error) {
    if (signal.aborted) return;
    if (error instanceof TypeError) reportError(error);
    fill(page, problem(error), h('p', button('Try again', route)));
    if (away(error)) setTimeout(() => signal.aborted || route(), 2000);
  }
}

function applyTheme(theme = localStorage.getItem('theme') ?? 'System theme') {
  localStorage.setItem('theme', theme);
  document.documentElement.style.colorScheme = { Light: 'light', Dark: 'dark' }[theme] ?? '';
}

async function signOut() {
  visit.abort();
  await send('DELETE', '/session').then(() => session.end(), (error) => warn(`You are still signed in. ${error.message}`));
}

async function enter() {
  visit.abort();
  const user = (session.expected && (await get('/user').catch(() => null))) || (await signIn());
  session.begin(user, (await all('/tenants')).map((tenant) => tenant.name));
  if (!session.tenant && session.implied) return location.replace(addressIn(session.implied, location.hash));
  document.body.replaceChildren(
    h('header.bar',
      h('a.brand', { href: '#/deployments' }, h('img', { src: '/console/icon.svg', alt: '', width: 24, height: 24 }), 'cfy-go'),
      navigation,
      choice({ 'aria-label': 'Tenant', onchange: (event) => location.assign(addressIn(event.target.value)) }, [...new Set([session.tenant, ...session.tenants])], session.tenant),
      choice({ 'aria-label': 'Theme', onchange: (event) => applyTheme(event.target.value) }, ['System theme', 'Light', 'Dark'], localStorage.getItem('theme')),
      h('span.muted', user.username), button('Sign out', signOut)),
    h('div', { id: 'trouble', role: 'status' }), main);
  await route();
}

addEventListener('hashchange', () => {
  document.querySelector('dialog')?.close();
  route();
});
addEventListener('stale', route);
addEventListener('signedout', enter);
addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.target.closest('input, textarea, select, dialog')) return;
  event.preventDefault();
  main.querySelector('input[type=search]:not([hidden])')?.focus();
});
applyTheme();
enter();
