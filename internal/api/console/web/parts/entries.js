// An entry is the control for one declared input or parameter. Its read gives undefined while it is empty,
// {text} for the daemon to read as it does -i K=V, or {value}. Its draft is what the user has made of it.

import { h } from '../lib/dom.js';
import { valueText } from '../lib/format.js';

const commaList = 'comma_delimited_list';
// The text of these types is never read as a string, so that it can say any value.
const exactTypes = ['integer', 'float', 'number', 'list', 'dict', 'json'];

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const oneLine = (value) => valueText(value).replace(/\n\s*/g, ' ');

function placeholderOf(declared) {
  if (declared.default == null) return '';
  if (declared.hidden) return 'a hidden default';
  return declared.type === commaList && Array.isArray(declared.default) ? declared.default.join(',') : oneLine(declared.default);
}

// draftOf writes a value so that it is read back as it is. Where no text would be, it takes JSON.
function draftOf(declared, value) {
  const { type, default: fallback } = declared;
  if (value === undefined || (value === null && fallback == null)) return { text: '', json: false };
  const json = JSON.stringify(value, null, 2);
  if (exactTypes.includes(type)) return { text: json, json: false };
  let text;
  if (type === commaList) text = Array.isArray(value) && !value.some((item) => String(item).includes(',')) ? value.join(',') : undefined;
  else if (typeof value === 'string') text = value;
  else if (!type && value !== null && fallback !== null && typeof value === typeof fallback) text = json;
  return text || (text === '' && same(value, fallback)) ? { text, json: false } : { text: json, json: true };
}

function readJSON(name, text) {
  try {
    return JSON.parse(text, (_, value, context) => (typeof value === 'number' && context ? JSON.rawJSON(context.source) : value));
  } catch {
    throw new Error(`${name} is not valid JSON.`);
  }
}

function submitOnEnter(event) {
  if (event.key !== 'Enter' || event.shiftKey || event.isComposing || event.repeat) return;
  event.preventDefault();
  event.target.form.requestSubmit();
}

// written is a text area even for one line, as an input drops the line breaks of what is pasted, such as a key.
function written(name, declared, value) {
  const { type, hidden } = declared;
  const long = ['list', 'dict', 'json', 'textarea'].includes(type);
  const element = h(`textarea.${hidden ? 'masked' : ''}`, {
    name, rows: 1, placeholder: placeholderOf(declared), spellcheck: 'false', autocomplete: 'off', autocapitalize: 'off', onkeydown: long ? null : submitOnEnter,
  });
  const json = h('input', { type: 'checkbox', name: `${name}-json`, 'aria-label': `Read ${name} as JSON` });
  const entry = {
    element,
    tool: !exactTypes.includes(type) && h(`label.toggle.json.${type ? 'rare' : ''}`, json, 'JSON'),
    read() {
      if (element.value === '') return undefined;
      return json.checked ? { value: readJSON(name, element.value) } : { text: element.value };
    },
    get draft() {
      return { text: element.value, json: json.checked };
    },
    set draft(draft) {
      [element.value, json.checked] = [draft.text ?? '', Boolean(draft.json && entry.tool)];
    },
  };
  entry.draft = draftOf(declared, value);
  return entry;
}

// A present value that is not among the options, such as a function, stays one.
function oneAmong(name, declared, value, allowed) {
  const options = allowed.some((option) => valueText(option) === valueText(value)) || value == null ? allowed : [...allowed, value];
  const fallback = placeholderOf(declared);
  const element = h('select', { name }, h('option', { value: '' }, fallback && `${fallback} (default)`),
    options.map((option) => h('option', oneLine(option) || '(empty)')));
  const entry = {
    element,
    listsOptions: true,
    read: () => (element.selectedIndex > 0 ? { value: options[element.selectedIndex - 1] } : undefined),
    get draft() {
      return { text: element.selectedIndex > 0 ? valueText(options[element.selectedIndex - 1]) : undefined };
    },
    set draft({ text }) {
      element.selectedIndex = 1 + options.findIndex((option) => valueText(option) === text);
    },
  };
  entry.draft = { text: value == null ? undefined : valueText(value) };
  return entry;
}

function someAmong(name, declared, value = [], allowed) {
  const options = [...new Map([...value, ...allowed].map((option) => [valueText(option), option])).values()];
  const boxes = options.map((option) => h('input', { type: 'checkbox', name, value: valueText(option) }));
  const fallback = placeholderOf(declared);
  const entry = {
    element: h('div.options', { role: 'group' }, boxes.map((box) => h('label.toggle', box, box.value)), fallback && h('small', `Default: ${fallback}`)),
    listsOptions: true,
    read: () => (boxes.some((box) => box.checked) ? { value: options.filter((_, i) => boxes[i].checked) } : undefined),
    get draft() {
      return { text: boxes.filter((box) => box.checked).map((box) => box.value).join(',') };
    },
    set draft({ text = '' }) {
      for (const box of boxes) box.checked = `,${text},`.includes(`,${box.value},`);
    },
  };
  entry.draft = { text: value.map(valueText).join(',') };
  return entry;
}

// entryFor starts with value, unless that is undefined.
export function entryFor(name, declared, value) {
  const { type, item_type: itemType } = declared;
  const allowed = declared.constraints?.map((c) => c.valid_values ?? c.allowed_values).find(Array.isArray);
  const ofItems = type === commaList || (type === 'list' && itemType);
  if (allowed && ofItems && (value == null || Array.isArray(value))) return someAmong(name, declared, value ?? [], allowed);
  if (allowed && !ofItems) return oneAmong(name, declared, value, allowed);
  if (type === 'boolean' || (!type && typeof declared.default === 'boolean')) return oneAmong(name, declared, value, [true, false]);
  return written(name, declared, value);
}
