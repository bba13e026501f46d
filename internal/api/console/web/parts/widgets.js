import { path } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { number, valueText, words } from '../lib/format.js';
import { session } from '../lib/session.js';
import { plainText } from '../lib/terminal.js';

const tones = {
  good: ['started', 'completed', 'succeeded', 'installed', 'watching'],
  busy: ['running', 'in_progress', 'initializing', 'creating', 'configuring', 'starting', 'stopping', 'deleting'],
  warn: ['waiting', 'retrying', 'ignored', 'drifted', 'cancelling', 'force_cancelling', 'cancelled', 'held', 'nonresponsive', 'created', 'configured',
    'interrupted', 'partly_installed', 'update_unfinished'],
  bad: ['failed', 'broken', 'silent'],
};
const toneByState = new Map(Object.entries(tones).flatMap(([name, states]) => states.map((state) => [state, name])));

export const tone = (state) => toneByState.get(state) ?? 'idle';

export const badge = (state) => h(`span.badge.${tone(state)}`, words(state));

export const executionState = (execution) => (execution.status === 'started' ? 'running' : execution.status_display);

export const link = (kind, id, text = id) => h('a', { href: path`#/${kind}/${id}` }, text);

export function go(kind, id) {
  location.hash = id ? path`#/${kind}/${id}` : `#/${kind}`;
}

export const button = (text, onclick, style = '') => h(`button.${style}`, { type: 'button', onclick }, text);

// rowButton acts on one row of a live table. A refresh keeps a button that looks the same, with its handler.
// So it carries the row's name, and whatever else of the row the handler reads.
export const rowButton = (text, subject, onclick, read) => h('button.small', {
  type: 'button', 'aria-label': `${text} ${subject}`, 'data-key': `${text} ${subject}`, 'data-read': JSON.stringify(read), onclick,
}, text);

// reach marks a record that is not simply the tenant's.
export function reach({ visibility, tenant_name: home }) {
  if (visibility !== 'private' && visibility !== 'global') return null;
  return [' ', h('span.tag', home === session.tenant ? visibility : `global, of ${home}`)];
}

export function labels(all) {
  const [shown, rest] = [all?.slice(0, 5) ?? [], all?.length - 5];
  return [shown.map(({ key, value }) => [h('span.tag', `${key}: ${value}`), ' ']), rest > 0 && h('small', `and ${number(rest)} more`)];
}

// failureText is the start of what a script has said, for a cell of a table.
export const failureText = (written, tag = 'span') => written && h(`${tag}.clamp`, { title: plainText(written) }, plainText(written));

export const empty = (...text) => h('p.empty', {}, text);

export const panel = (name, tools, ...content) => h('section.panel', h('header', h('h2', name), tools), content);

export const heading = (name, { status, facts = [], actions }) =>
  h('div.heading',
    h('div', h('div.title', h('h1', name), status), h('p.facts', facts.filter(Boolean).map((fact) => h('span', {}, fact)))),
    h('div.actions', {}, actions));

export const tabs = (label, entries, current) =>
  h('nav.tabs', { 'aria-label': label }, entries.map(([name, href]) => h('a', { href, 'aria-current': name === current && 'page' }, name)));

export const searchBox = (label, oninput) => h('input', { type: 'search', placeholder: label, 'aria-label': label, oninput });

export function toggle(label, onchange, checked = false) {
  return h('label.toggle', h('input', { type: 'checkbox', checked, onchange: (event) => onchange(event.target.checked) }), label);
}

// table takes columns as {heading: item => cell}. One that is headed Actions is for a row's buttons.
export const table = (columns, items) =>
  h('div.scroll', h('table',
    h('thead', h('tr', Object.keys(columns).map((name) => h('th', { scope: 'col', 'data-column': name }, name)))),
    h('tbody', items.map((item) => h('tr', Object.entries(columns).map(([name, cell]) => h('td', { 'data-column': name }, cell(item))))))));

export function values(map, whenEmpty) {
  const entries = Object.entries(map ?? {});
  if (entries.length === 0) return empty(whenEmpty);
  return h('dl.values', entries.map(([key, value]) => [h('dt', key), h('dd', valueText(value))]));
}

export const progress = ({ finished_operations: done, total_operations: total }) =>
  h('progress', { value: done, max: total || 1, 'aria-label': 'Operations finished' });

function diagnostic({ file, line, column, message, hint, source_line: source }) {
  const caret = source && column && `\n${source.slice(0, column - 1).replace(/[^\t]/g, ' ')}^`;
  return h('div', h('p', file && h('code', [file, line, column].filter(Boolean).join(':'), ' '), message), source && h('pre', source, caret), hint && h('p', hint));
}

export const problem = (error) => h('div.problem', { role: 'alert' }, error.diagnostics?.length ? error.diagnostics.map(diagnostic) : plainText(error.message));
