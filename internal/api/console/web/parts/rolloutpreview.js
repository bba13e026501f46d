import { h } from '../lib/dom.js';
import { number, plural, some, words } from '../lib/format.js';
import { beside } from './controls.js';
import { paceText } from './pace.js';
import { cause, changeCounts, deletes, noChange, nodeChange } from './preview.js';
import { names } from './selection.js';

const mostSets = 20;
const mostNamed = 12;

const sizeOf = (parts) => parts.reduce((sum, part) => sum + part.deployment_ids.length, 0);

const shared = (c) => ({ ...c, ...(c.old_varies && { old: '(differs by deployment)' }), ...(c.new_varies && { new: '(differs by deployment)' }) });

const destroys = (set) => set.changes.some((change) => change.destroys);

const gravity = (set) => destroys(set) + set.changes.some(deletes);

function changeSet(set, open) {
  const { deployment_ids: ids, old_blueprint_id: old, new_blueprint_id: wanted } = set;
  return h('details.set', { open },
    h('summary', h('b', plural(ids.length, 'deployment')), ids.length > 1 && ' alike', ` · ${plural(set.operations, 'operation')}`,
      changeCounts(set.changes).map((count) => [' ', count])),
    h('div.stack',
      names(ids, mostNamed),
      old !== wanted && cause({ path: 'blueprint', old, new: wanted }),
      set.input_changes?.map((c) => cause(shared(c))),
      set.changes.length === 0 && noChange(),
      set.changes.map((change) => nodeChange({ ...change, causes: change.causes?.map(shared) }, change.instances))));
}

const remarks = (all, style) => [
  all.slice(0, mostSets).map(({ message, deployment_ids: ids }) => h(`p.${style}`, ids.length > 0 && h('b', `${some(ids)}: `), message)),
  all.length > mostSets && h('p.muted', `and ${number(sizeOf(all.slice(mostSets)))} more`),
];

// The choice changes no plan, so it must not pass for an edit of the form.
const leaveOut = (count) => beside(h('input', { name: 'skip_unfit', type: 'checkbox', required: true, oninput: (event) => event.stopPropagation() }),
  `Go on without ${count === 1 ? 'that deployment' : `those ${number(count)} deployments`}`);

const refusal = (lines, reasons) => new Error([
  ...lines, ...reasons.slice(0, mostSets).map(({ message, deployment_ids: ids }) => (ids.length > 0 ? `${some(ids)}: ${message}` : message)),
].filter(Boolean).join('\n'));

// rolloutPreview shows what a rollout or a workflow would do to a group. It throws if that is nothing. Members that
// cannot take an update are named with a box, which must be ticked before the form can be submitted.
export function rolloutPreview(reply) {
  const { digest, change_sets: sets, canary_ids: canaries, unchanged, unfit, warnings } = reply;
  const updates = reply.workflow_id === 'update';
  if (!updates && unfit.length > 0) throw refusal(['It cannot start, as some deployments cannot run it.'], unfit);
  if (!sets?.length) throw refusal(['Nothing would change.', unchanged.length > 0 && `Up to date: ${some(unchanged)}.`], [...unfit, ...warnings]);
  // What destroys data, and then what deletes, comes first, so that it is the last to be left out.
  const ordered = sets.toSorted((a, b) => gravity(b) - gravity(a));
  const rest = ordered.slice(mostSets);
  return h('div.preview', { 'data-digest': digest },
    h('div.title', h('h3', 'Preview'),
      h('span.badge.busy', `${number(sizeOf(sets))} ${updates ? 'to change' : `to run ${words(reply.workflow_id)}`}`),
      unchanged.length > 0 && h('span.badge.idle', `${number(unchanged.length)} up to date`),
      unfit.length > 0 && h('span.badge.bad', `${number(sizeOf(unfit))} cannot take it`)),
    unfit.length > 0 && [remarks(unfit, 'problem'), leaveOut(sizeOf(unfit))],
    remarks(warnings, 'notice'),
    h('p', canaries.length > 0 && `First the ${canaries.length === 1 ? 'canary' : 'canaries'} ${some(canaries)}, then `, paceText({ ...reply, canaries: 0 }), '.'),
    ordered.slice(0, mostSets).map((set, i) => changeSet(set, i < 3 || destroys(set))),
    rest.length > 0 && h('p.muted', `and ${plural(sizeOf(rest), 'deployment')} with other changes`, ['', ', of which some delete instances too', ', of which some destroy data too'][gravity(rest[0])]));
}
