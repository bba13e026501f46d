import { all, away, get, send } from './lib/api.js';
import { fill, h, throttled } from './lib/dom.js';
import { awaited, banner, repeat, tell, warn } from './lib/live.js';
import { place } from './lib/place.js';
import { addressIn, session } from './lib/session.js';
import { offered, sectionOf } from './pages/index.js';
import { lobby } from './pages/lobby.js';
import { signIn } from './pages/signin.js';
import { applyTheme, shell } from './parts/shell.js';
import { button, problem } from './parts/widgets.js';

const retryAfter = 2000;
const main = h('main', { tabindex: -1 });
let visit = new AbortController();
let mark;
// drawn is the route of the page that is there to be scrolled. The address changes before it, and so does the history's state.
let drawn;

function leave() {
  visit.abort();
  warn();
  tell();
  return (visit = new AbortController()).signal;
}

function showFailure(page, signal, error, retry, bySelf) {
  if (signal.aborted) return;
  if (error instanceof TypeError) reportError(error);
  fill(page, problem(error), h('p', button('Try again', retry)));
  if (bySelf) setTimeout(() => signal.aborted || retry(), retryAfter);
}

// checkUser notices, on any page, a silent daemon, a session's end, new roles, and another tab's sign-in.
async function checkUser(signal) {
  if (!session.isStill(await get('/user', {}, signal))) enter();
}

async function route() {
  if (!session.user) return;
  const signal = leave();
  const page = h('div.stack');
  const scroll = history.state?.scroll ?? 0;
  drawn = undefined;
  main.replaceChildren(page);
  main.focus({ preventScroll: true });
  repeat(signal, () => checkUser(signal), 3000);
  try {
    const [id = '', ...rest] = place().parts;
    const section = sectionOf(id);
    const show = section ? section.pages[Math.min(rest.length, 1)] : !session.within && lobby;
    mark(section?.id);
    document.title = [rest[0] ?? section?.name, session.tenant, 'cfy-go'].filter(Boolean).join(' · ');
    if (!show) throw new Error('There is no such page, or it is not for your role.');
    await awaited(signal, () => show(page, signal, ...rest));
    if (signal.aborted) return;
    if (scrollY === 0) scrollTo(0, scroll);
    drawn = place().route;
  } catch (error) {
    showFailure(page, signal, error, route, away(error));
  }
}

async function signOut() {
  leave();
  try {
    await send('DELETE', '/session');
    session.end();
  } catch (error) {
    await route();
    if (session.user) tell(`You are still signed in. ${error.message}`);
  }
}

// identify gives null unless someone is signed in. Any other failure tells nothing about that.
async function identify(signal) {
  if (!session.expected) return null;
  return get('/user', {}, signal).catch((error) => (error.status === 401 ? null : Promise.reject(error)));
}

async function enter(notice) {
  const signal = leave();
  const page = h('div.stack');
  const wait = () => document.body.replaceChildren(banner, h('main.alone', page));
  session.user = null;
  wait();
  try {
    const user = (await awaited(signal, () => identify(signal))) ?? (await signIn(notice).finally(wait));
    session.begin(user, (await awaited(signal, () => all('/tenants', {}, signal))).map((tenant) => tenant.name));
  } catch (error) {
    return showFailure(page, signal, error, () => enter(), true);
  }
  if (!session.tenant && session.implied) return location.replace(addressIn(session.implied, location.hash));
  mark = shell(offered(), main, signOut);
  await route();
}

addEventListener('hashchange', () => {
  for (const dialog of document.querySelectorAll('dialog')) dialog.close();
  route();
});
addEventListener('stale', route);
addEventListener('leaving', leave);
addEventListener('signedout', (event) => enter(event.detail));
addEventListener('tenants', () => enter());
addEventListener('scroll', throttled(() => drawn === place().route && history.replaceState({ scroll: scrollY }, ''), 300));
addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.target.closest('input, textarea, select, dialog')) return;
  event.preventDefault();
  main.querySelector('input[type=search]:not([hidden])')?.focus();
});
// A page is drawn after the browser would have scrolled it.
history.scrollRestoration = 'manual';
applyTheme();
const destination = session.takeDestination();
if (destination && location.href === `${location.origin}/`) location.replace(destination);
else enter();
