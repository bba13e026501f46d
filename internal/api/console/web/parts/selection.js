// The dialogs that change who is in a deployment group.

import { all, get, path, send } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { number, plural } from '../lib/format.js';
import { nameInput, textInput } from './controls.js';
import { dialog, whileHere } from './dialog.js';
import { choice, field } from './form.js';

const mostNamed = 60;

const listOf = (input) => input.value.split(',').map((item) => item.trim()).filter(Boolean);

// names lists the first few of many deployments.
export const names = (ids, most = mostNamed) =>
  h('p.names', ids.slice(0, most).map((id) => [h('span.tag', id), ' ']), ids.length > most && h('small', `and ${number(ids.length - most)} more`));

// askMembers adds or removes just the deployments that its preview has named, whatever matches by then.
async function askMembers({ group, name, verb, change, among, note }) {
  const route = path`/deployment-groups/${group}`;
  const stored = await all('/filters/deployments', { _include: 'id', _sort: 'id' }, whileHere());
  const [words, labels, ids] = [textInput('words'), textInput('labels', { placeholder: 'env:live, region:eu' }), textInput('ids', { placeholder: 'web-1, web-2' })];
  const [blueprint, suggestions] = nameInput('blueprint', '/blueprints');
  const filter = choice({ name: 'filter' }, ['', ...stored.map((f) => f.id)]);
  const previewed = new Map();
  blueprint.required = false;

  async function preview() {
    const named = listOf(ids);
    const query = {
      _mentions: words.value.trim(), _label: listOf(labels).map((label) => label.replace(/\s*:\s*/, ':')),
      blueprint_id: blueprint.value.trim(), _filter_id: filter.value, id: named, _include: 'id', _sort: 'id', ...among,
    };
    const found = (await all('/deployments', query)).map((d) => d.id);
    const missing = named.filter((id) => !found.includes(id));
    if (missing.length > 0) throw new Error(`These are not there, or do not match the rest: ${missing.join(', ')}.`);
    if (found.length === 0) throw new Error('No deployment matches.');
    const present = new Set(change === 'add' ? (await get(route, { _include: 'deployment_ids' })).deployment_ids : []);
    const moving = found.filter((id) => !present.has(id));
    if (moving.length === 0) throw new Error('Each deployment that matches is a member already.');
    const key = String(previewed.size);
    previewed.set(key, moving);
    return h('div.preview', { 'data-digest': key }, h('h3', `${plural(moving.length, 'deployment')} to ${change}`), names(moving));
  }

  dialog({
    name, verb, preview,
    submit: (key) => send('PATCH', route, { [change]: { deployment_ids: previewed.get(key) } }),
    content: [
      h('p', `Takes the deployments that match all that you fill in. ${note}`),
      h('div.pair', field('Labels', labels), field('Blueprint', blueprint)), suggestions,
      h('div.pair', field('Name or label contains', words), stored.length > 0 && field('Stored filter', filter)),
      field('Only these', ids),
    ],
  });
}

export const askAddMembers = (group) =>
  askMembers({ group, name: `Add members to ${group}`, verb: 'Add them', change: 'add', note: 'They take on the group’s labels.' });

export const askRemoveMembers = (group) => askMembers({
  group, name: `Remove members from ${group}`, verb: 'Remove them', change: 'remove', among: { _group_id: group }, note: 'They leave the group, and are not deleted.',
});
