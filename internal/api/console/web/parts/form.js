import { parse } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { valueText, words } from '../lib/format.js';

export const field = (label, control, ...hints) =>
  h('label.field', h('span', {}, label), control, hints.filter(Boolean).map((hint) => h('small', hint)));

export const choice = (attributes, options, chosen) =>
  h('select', attributes, options.map((option) => h('option', { value: option, selected: option === chosen }, option)));

export const idInput = (value = '') => h('input', { name: 'id', required: true, value, autocomplete: 'off', spellcheck: 'false' });

const kinds = new Map(Object.entries({
  integer: 'number', float: 'number', number: 'number', boolean: 'boolean', list: 'json', dict: 'json', json: 'json', comma_delimited_list: 'json',
}));

// kindOf goes by the type, and where that says nothing, by a value that it has had.
function kindOf({ type }, sample) {
  if (kinds.has(type)) return kinds.get(type);
  if (type === 'string' || type === 'textarea' || typeof sample === 'string') return 'text';
  if (sample == null) return 'any';
  return typeof sample === 'object' ? 'json' : typeof sample;
}

function read(name, kind, text) {
  if (kind === 'text' || (kind === 'any' && !/^\s*[[{]/.test(text))) return text;
  try {
    return parse(text);
  } catch {
    throw new Error(`${name} must be ${kind === 'number' ? 'a number' : 'JSON'}.`);
  }
}

function control(name, declared, kind, present) {
  const fallback = declared.default == null || declared.hidden ? '' : valueText(declared.default).replace(/\n\s*/g, ' ');
  const text = present == null || declared.hidden ? '' : valueText(present);
  const attributes = { name, required: !('default' in declared) && declared.required !== false && present === undefined };
  const listed = declared.constraints?.find((c) => Array.isArray(c.valid_values))?.valid_values;
  const options = kind === 'boolean' ? [true, false] : kind !== 'json' && listed;
  if (options) {
    const select = choice(attributes, options.map(valueText), text);
    select.prepend(h('option', { value: '' }, fallback && `${fallback} (default)`));
    select.value = text;
    return { element: select, value: () => options[select.selectedIndex - 1] };
  }
  Object.assign(attributes, { placeholder: fallback, spellcheck: 'false', autocomplete: declared.hidden ? 'new-password' : 'off' });
  // A one-line input drops the line breaks of what is pasted, such as a key.
  const long = kind === 'json' || declared.type === 'textarea' || text.includes('\n');
  const element = long || kind !== 'number'
    ? h(`textarea.${declared.hidden ? 'masked' : ''}`, { ...attributes, rows: 1, onkeydown: long ? null : submitOnEnter }, text)
    : h('input', { ...attributes, value: text, inputmode: 'decimal' });
  return { element, value: () => read(name, kind, element.value) };
}

function submitOnEnter(event) {
  if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  event.target.form.requestSubmit();
}

export const constraintText = (declared) =>
  (declared.constraints ?? []).flatMap(Object.entries).map(([rule, bound]) => `${words(rule)} ${JSON.stringify(bound)}`).join(' · ');

// declaredForm has a field for each input or parameter that is declared, the
// required ones first. Its values are those that were changed from present.
export function declaredForm(declarations, present = {}) {
  const fields = Object.entries(declarations ?? {}).map(([name, declared]) => {
    const was = Object.hasOwn(present, name) ? present[name] : undefined;
    const kind = kindOf(declared, was ?? declared.default);
    const { element, value } = control(name, declared, kind, was);
    const note = [declared.type, kind === 'json' && 'as JSON', element.required && 'required'].filter(Boolean).join(', ');
    const label = [declared.display_label || name, ' ', h('small', note)];
    const shown = field(label, element, declared.description, element.localName !== 'select' && constraintText(declared));
    return { name, element, value, shown, initial: element.value, cleared: kind === 'text' && element.localName !== 'select' ? '' : declared.default };
  });
  fields.sort((a, b) => b.element.required - a.element.required);
  return {
    elements: fields.map((f) => f.shown),
    values: () => Object.fromEntries(fields.filter((f) => f.element.value !== f.initial).map((f) => [f.name, f.element.value === '' ? f.cleared : f.value()])),
  };
}
