import { h } from '../lib/dom.js';
import { number, plural, some } from '../lib/format.js';
import { beside } from './controls.js';
import { cause, nodeChange } from './preview.js';
import { names } from './selection.js';

const mostSets = 20;
const mostNamed = 12;

const sizeOf = (parts) => parts.reduce((sum, part) => sum + part.deployment_ids.length, 0);

const shared = (c) => ({ ...c, ...(c.old_varies && { old: '(differs by deployment)' }), ...(c.new_varies && { new: '(differs by deployment)' }) });

const destroys = (set) => set.changes.some((change) => change.destroys);

function changeSet(set, open) {
  const { deployment_ids: ids, old_blueprint_id: old, new_blueprint_id: wanted } = set;
  return h('details.set', { open },
    h('summary', h('b', plural(ids.length, 'deployment')), ids.length > 1 && ' alike', ` · ${plural(set.operations, 'operation')}`),
    h('div.stack',
      names(ids, mostNamed),
      old !== wanted && cause({ path: 'blueprint', old, new: wanted }),
      set.input_changes?.map((c) => cause(shared(c))),
      set.changes.map((change) => nodeChange({ ...change, causes: change.causes?.map(shared) }, change.instances))));
}

const remarks = (all, style) => [
  all.slice(0, mostSets).map(({ message, deployment_ids: ids }) => h(`p.${style}`, ids.length > 0 && h('b', `${some(ids)}: `), message)),
  all.length > mostSets && h('p.muted', `and ${number(sizeOf(all.slice(mostSets)))} more`),
];

// The choice changes no plan, so it must not pass for an edit of the form.
const leaveOut = (count) => beside(h('input', { name: 'skip_unfit', type: 'checkbox', required: true, oninput: (event) => event.stopPropagation() }),
  `Go on without ${count === 1 ? 'that deployment' : `those ${number(count)} deployments`}`);

// rolloutPreview shows what a rollout would do. It throws if that is nothing. Members that cannot take the
// update are named with a box, which must be ticked before the form can be submitted.
export function rolloutPreview({ digest, change_sets: sets, canary_ids: canaries, unchanged, unfit, warnings }) {
  if (!sets?.length) {
    const reasons = unfit.slice(0, mostSets).map(({ message, deployment_ids: ids }) => `${some(ids)}: ${message}`);
    throw new Error(['Nothing would change.', unchanged.length > 0 && `Up to date: ${some(unchanged)}.`, ...reasons].filter(Boolean).join('\n'));
  }
  // What destroys data comes first, so that it is the last to be left out.
  const ordered = sets.toSorted((a, b) => destroys(b) - destroys(a));
  const rest = ordered.slice(mostSets);
  return h('div.preview', { 'data-digest': digest },
    h('div.title', h('h3', 'Preview'),
      h('span.badge.busy', `${number(sizeOf(sets))} to change`),
      unchanged.length > 0 && h('span.badge.idle', `${number(unchanged.length)} up to date`),
      unfit.length > 0 && h('span.badge.bad', `${number(sizeOf(unfit))} cannot take it`)),
    unfit.length > 0 && [remarks(unfit, 'problem'), leaveOut(sizeOf(unfit))],
    remarks(warnings, 'notice'),
    canaries.length > 0 && h('p', `First as ${canaries.length === 1 ? 'the canary' : 'canaries'}: ${some(canaries)}.`),
    ordered.slice(0, mostSets).map((set, i) => changeSet(set, i < 3 || destroys(set))),
    rest.length > 0 && h('p.muted', `and ${plural(sizeOf(rest), 'deployment')} with other changes`, rest.some(destroys) && ', of which some destroy data too'));
}
