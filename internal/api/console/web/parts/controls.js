// The controls of the dialogs that keep the manager's own records.

import { get } from '../lib/api.js';
import { fill, h, throttled } from '../lib/dom.js';
import { session } from '../lib/session.js';
import { dialog } from './dialog.js';
import { field } from './form.js';
import { button } from './widgets.js';

let suggesters = 0;

export const textInput = (name, attributes) => h('input', { name, autocomplete: 'off', spellcheck: 'false', ...attributes });

export const newPassword = (attributes) => h('input', { name: 'password', type: 'password', autocomplete: 'new-password', ...attributes });

export const checkbox = (name, checked) => h('input', { name, type: 'checkbox', checked });

export const beside = (box, label) => h('label.toggle', box, label);

// select takes its options as {value: text}.
export const select = (name, options, chosen) =>
  h('select', { name }, Object.entries(options).map(([value, text]) => h('option', { value, selected: value === chosen }, text)));

// visibilityChoice offers what a record can become, which is never narrower than it is.
export function visibilityChoice(present) {
  const options = Object.entries({ private: 'Its creator, and the tenant’s managers', tenant: `Everyone in ${session.tenant}`, global: 'Every tenant' });
  const narrowest = Math.max(0, options.findIndex(([value]) => value === present));
  return select('visibility', Object.fromEntries(options.slice(narrowest, session.administers ? 3 : 2)), present ?? 'tenant');
}

// ownerField lets a manager hand a record over. Its read gives undefined unless the owner was changed.
export function ownerField(record) {
  const owner = textInput('owner', { value: record.created_by, required: true });
  return { element: session.has('manager') && field('Owner', owner), read: () => (owner.value === record.created_by ? undefined : owner.value) };
}

// nameInput takes a name, and suggests those of a listing that match it. It gives the input, and its list.
export function nameInput(name, route, key = 'id') {
  const list = h('datalist', { id: `suggestions-${suggesters++}` });
  const suggest = throttled(async () => {
    // A name can be typed without them, and whatever failed here is told when it is sent.
    const reply = await get(route, { _search: input.value, _include: key, _size: 20 }).catch(() => null);
    fill(list, reply?.items.map((item) => h('option', { value: item[key] })));
  }, 150);
  const input = textInput(name, { required: true, list: list.id, onfocus: suggest, oninput: suggest });
  return [input, list];
}

// disclose shows a secret text, to be pasted elsewhere. Closing it takes the text out of the page.
export function disclose({ name, text, remark, everywhere }) {
  const shown = h('code.grow', text);
  const copy = button('Copy', async () => {
    getSelection().selectAllChildren(shown);
    await navigator.clipboard.writeText(text);
    fill(copy, 'Copied');
  }, 'small');
  // A browser has no clipboard for a page that came over plain HTTP from another machine.
  dialog({ name, everywhere, content: [h('div.copyable', shown, navigator.clipboard && copy), h('small', remark)] });
}
