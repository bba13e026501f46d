// The shell is what surrounds each page: the bar, the navigation and the choice of a theme.

import { fill, h } from '../lib/dom.js';
import { banner } from '../lib/live.js';
import { addressIn, session } from '../lib/session.js';
import { button } from './widgets.js';

const schemes = { 'System theme': '', Light: 'light', Dark: 'dark' };

export function applyTheme(theme = localStorage.getItem('theme') ?? 'System theme') {
  localStorage.setItem('theme', theme);
  document.documentElement.style.colorScheme = schemes[theme] ?? '';
}

const themeChoice = () => h('select', { 'aria-label': 'Theme', onchange: (event) => applyTheme(event.target.value) },
  Object.keys(schemes).map((theme) => h('option', { selected: theme === localStorage.getItem('theme') }, theme)));

// shell takes sections as {heading: [{id, name}]}. Its mark shows which of them is open.
export function shell(sections, main, signOut) {
  const links = h('div.grow');
  const tenants = h('nav.menu', { id: 'tenants', popover: true, 'aria-label': 'Tenants' });
  // On a wide screen the styles keep this popover in view.
  const side = h('nav.side', { id: 'sections', popover: true, 'aria-label': 'Sections', onclick },
    links, h('footer', themeChoice(), button('Sign out', signOut)));

  function onclick(event) {
    if (!event.target.href) return;
    main.focus({ preventScroll: true });
    side.hidePopover();
  }

  const others = session.tenants.some((name) => name !== session.tenant);
  const tenant = [h('small', 'Tenant'), ' ', h('b', session.within ? session.tenant : 'none')];

  document.body.replaceChildren(
    h('button.skip', { type: 'button', onclick: () => main.focus() }, 'Skip to the page'),
    h('header.bar',
      h('button.burger', { type: 'button', popovertarget: 'sections', 'aria-label': 'Sections' }),
      h('a.brand', { href: '#/', 'aria-label': 'cfy-go' }, h('img', { src: '/console/icon.svg', alt: '', width: 24, height: 24 }), h('span', 'cfy-go')),
      others ? [h('button.tenant', { type: 'button', popovertarget: 'tenants' }, tenant), tenants] : h('span.tenant', tenant),
      h('a.account', { href: '#/account', title: 'Your account' }, session.user.username)),
    side, banner, main);

  return function mark(open) {
    const entry = (name, href, current) => h('a', { href, 'aria-current': current }, name);
    fill(links, Object.entries(sections).filter(([, members]) => members.length > 0).map(([heading, members]) =>
      h('div', { role: 'group', 'aria-label': heading || null }, heading && h('small', { 'aria-hidden': 'true' }, heading),
        members.map(({ id, name }) => entry(name, `#/${id}`, id === open && 'page')))));
    fill(tenants, session.tenants.map((name) => entry(name, addressIn(name, open && `#/${open}`), name === session.tenant && 'true')));
  };
}
