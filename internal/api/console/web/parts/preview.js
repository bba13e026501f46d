import { h } from '../lib/dom.js';
import { number, plural, some, valueText } from '../lib/format.js';

// The gravest come first.
const verbs = {
  remove: { sign: '−', tone: 'bad', text: 'to remove' },
  replace: { sign: '±', tone: 'warn', text: 'to replace' },
  add: { sign: '+', tone: 'good', text: 'to add' },
  update: { sign: '~', tone: 'busy', text: 'to update in place' },
  relink: { sign: '~', tone: 'busy', text: 'to relink' },
  perhaps: { sign: '?', tone: 'idle', text: 'that may change' },
};
const rank = (change) => Object.keys(verbs).indexOf(change.action);
const mostShown = 100;

// changedLines leaves out the lines with which both values begin and end, but for one on each side.
function changedLines(from, to) {
  const [old, wanted] = [from, to].map((value) => (value == null ? [] : valueText(value).split('\n')));
  let head = 0;
  let tail = 0;
  const shortest = Math.min(old.length, wanted.length);
  while (head < shortest && old[head] === wanted[head]) head++;
  while (head + tail < shortest && old.at(-1 - tail) === wanted.at(-1 - tail)) tail++;
  const middle = (lines) => lines.slice(head, lines.length - tail);
  return h('div.diff',
    head > 0 && h('span', old[head - 1]),
    middle(old).map((line) => h('del', line)),
    middle(wanted).map((line) => h('ins', line)),
    tail > 0 && h('span', old.at(-tail)));
}

const cause = (c) =>
  h('div.cause',
    h('code', c.path), c.note && h('small', ` ${c.note}`),
    c.known_later && h('span.badge.idle', 'known only later'), c.forces_replacement && h('span.badge.warn', 'forces replacement'),
    !c.note && changedLines(c.old, c.new));

function alike(changes) {
  const [{ action, node_id: node, causes, destroys, unexpanded }] = changes;
  const verb = verbs[action];
  return h(`div.change.${verb.tone}`,
    h('p', h('b.sign', verb.sign), h('b', node), ` ${plural(changes.length, 'instance')} ${verb.text}`),
    h('small', some(changes.map((change) => change.node_instance_id))),
    causes?.filter((c) => !c.note).map(cause),
    [...Map.groupBy(causes?.filter((c) => c.note) ?? [], (c) => c.note).values()].map((of) => cause({ ...of[0], path: some(of.map((c) => c.path)) })),
    unexpanded && h('p.muted', 'What it holds is planned when it is reached.'),
    destroys && h('p.problem', `${action === 'perhaps' ? 'May destroy' : 'Destroys'} ${destroys}`));
}

function steps(all) {
  const step = ({ name, after }) => h('li', h('code', name), after.length > 0 && h('small', ` after ${some(after.map((id) => all[id - 1].name))}`));
  return h('details',
    h('summary', `${plural(all.length, 'operation')} would run`),
    h('ol', all.slice(0, mostShown).map(step)),
    all.length > mostShown && h('p.muted', `and ${number(all.length - mostShown)} more`));
}

// previewOf shows what a graph would do. The instances of a node that change alike share an entry.
export function previewOf({ graph, input_changes: inputs, warnings, digest }) {
  const changes = (graph.changes ?? []).toSorted((a, b) => rank(a) - rank(b));
  const groups = [...Map.groupBy(changes, (c) => JSON.stringify({ ...c, node_instance_id: null })).values()];
  const counts = [...Map.groupBy(changes, (c) => c.action)].map(([action, of]) => h(`span.badge.${verbs[action].tone}`, `${number(of.length)} ${verbs[action].text}`));
  // What destroys data comes first, so that it is never among what is left out.
  groups.sort(([a], [b]) => Boolean(b.destroys) - Boolean(a.destroys));
  return h('div.preview', { 'data-digest': digest },
    h('div.title', h('h3', 'Preview'), counts.length > 0 ? counts : h('span.muted', 'No instance is added, removed or changed.')),
    warnings?.map((warning) => h('p.notice', warning)),
    inputs?.map(cause),
    groups.slice(0, mostShown).map(alike),
    groups.length > mostShown && h('p.muted', `and ${plural(groups.length - mostShown, 'other change')}`),
    steps(graph.steps));
}
