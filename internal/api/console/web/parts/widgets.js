import { path } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { valueText, words } from '../lib/format.js';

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

export const deploymentState = (deployment) => deployment.condition;

export const link = (kind, id, text = id) => h('a', { href: path`#/${kind}/${id}` }, text);

export function go(kind, id) {
  location.hash = id ? path`#/${kind}/${id}` : `#/${kind}`;
}

export const button = (text, onclick, style = '') => h(`button.${style}`, { type: 'button', onclick }, text);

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

// table takes columns as {heading: item => cell}.
export const table = (columns, items) =>
  h('div.scroll', h('table',
    h('thead', h('tr', Object.keys(columns).map((name) => h('th', { scope: 'col' }, name)))),
    h('tbody', items.map((item) => h('tr', Object.values(columns).map((cell) => h('td', {}, cell(item))))))));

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

export const problem = (error) => h('div.problem', { role: 'alert' }, error.diagnostics?.length ? error.diagnostics.map(diagnostic) : error.message);
