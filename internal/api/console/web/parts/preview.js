import { h } from '../lib/dom.js';
import { number, plural, some, valueText } from '../lib/format.js';

// The gravest come first.
const verbs = {
  remove: { sign: '−', tone: 'bad', text: 'to remove', deletes: true },
  replace: { sign: '±', tone: 'warn', text: 'to replace', deletes: true },
  restore: { sign: '←', tone: 'warn', text: 'to restore', deletes: true },
  add: { sign: '+', tone: 'good', text: 'to add' },
  update: { sign: '~', tone: 'busy', text: 'to update in place' },
  relink: { sign: '~', tone: 'busy', text: 'to relink' },
  perhaps: { sign: '?', tone: 'idle', text: 'that may change' },
};
const rank = (change) => Object.keys(verbs).indexOf(change.action);
const mostShown = 100;

// changedLines leaves out the lines with which both values begin and end, but for one on each side.
export function changedLines(from, to) {
  // Quotes tell the text 5 from the number, and show an empty text.
  const quoted = from === '' || to === '' || valueText(from) === valueText(to);
  const [old, wanted] = [from, to].map((value) => (value == null ? [] : (quoted ? JSON.stringify(value) : valueText(value)).split('\n')));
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

export const deletes = (change) => Boolean(verbs[change.action].deletes || change.destroys);

export const noChange = () => h('span.muted', 'No instance is added, removed or replaced.');

// cause shows one value that changes.
export const cause = (c) =>
  h('div.cause',
    h('code', c.path), c.note && h('small', ` ${c.note}`),
    c.known_later && h('span.badge.idle', 'known only later'), c.forces_replacement && h('span.badge.warn', 'forces replacement'),
    !c.note && changedLines(c.old, c.new));

// nodeChange shows what becomes of some instances of a node, which ids may name.
export function nodeChange({ action, node_id: node, causes, destroys, unexpanded }, count, ids) {
  const verb = verbs[action];
  return h(`div.change.${verb.tone}.${deletes({ action, destroys }) ? 'deletes' : ''}`,
    h('p', h('b.sign', verb.sign), h('b', node), ` ${plural(count, 'instance')} ${verb.text}`),
    ids && h('small', some(ids)),
    causes?.filter((c) => !c.note).map(cause),
    [...Map.groupBy(causes?.filter((c) => c.note) ?? [], (c) => c.note).values()].map((of) => cause({ ...of[0], path: some(of.map((c) => c.path)) })),
    action === 'replace' && !destroys && h('p.notice', 'What is there now is deleted, and made anew.'),
    unexpanded && h('p.muted', 'What it holds is planned when it is reached.'),
    destroys && h('p.problem', `${action === 'perhaps' ? 'May destroy' : 'Destroys'} ${destroys}`));
}

function steps(all, open) {
  const step = ({ name, after }) => h('li', h('code', name), after.length > 0 && h('small', ` after ${some(after.map((id) => all[id - 1].name))}`));
  if (all.length === 0) return h('p.muted', 'No operation would run.');
  return h('details', { open },
    h('summary', `${plural(all.length, 'operation')} would run`),
    h('ol', all.slice(0, mostShown).map(step)),
    all.length > mostShown && h('p.muted', `and ${number(all.length - mostShown)} more`));
}

// changeList gives the instances of a node that change alike one entry.
export function changeList(changes) {
  const groups = [...Map.groupBy(changes.toSorted((a, b) => rank(a) - rank(b)), (c) => JSON.stringify({ ...c, node_instance_id: null })).values()];
  // What destroys data comes first, so that it is the last to be left out.
  groups.sort(([a], [b]) => Boolean(b.destroys) - Boolean(a.destroys));
  const rest = groups.slice(mostShown);
  return [
    groups.slice(0, mostShown).map((alike) => nodeChange(alike[0], alike.length, alike.map((change) => change.node_instance_id))),
    rest.length > 0 && h('p.muted', `and ${plural(rest.length, 'other change')}`, rest[0][0].destroys && ', of which some destroy data too'),
  ];
}

// changeCounts takes each change for one instance, unless it says how many.
export const changeCounts = (changes) => [...Map.groupBy(changes.toSorted((a, b) => rank(a) - rank(b)), (c) => c.action)]
  .map(([action, of]) => h(`span.badge.${verbs[action].tone}`, `${number(of.reduce((sum, c) => sum + (c.instances ?? 1), 0))} ${verbs[action].text}`));

// previewOf shows the reply to the preview of a workflow or an update.
export function previewOf({ graph, input_changes: inputs, warnings, digest, old_blueprint_id: old, new_blueprint_id: wanted, returns_to_revision: revision }) {
  const changes = graph.changes ?? [];
  return h('div.preview', { 'data-digest': digest },
    h('div.title', h('h3', 'Preview'), changes.length > 0 ? changeCounts(changes) : noChange()),
    warnings?.map((warning) => h('p.notice', warning)),
    revision > 0 && h('p', `Back to revision ${revision}.`),
    old !== wanted && cause({ path: 'blueprint', old, new: wanted }),
    inputs?.map(cause),
    changeList(changes),
    steps(graph.steps ?? [], changes.length === 0));
}
