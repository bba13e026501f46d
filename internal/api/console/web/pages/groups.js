import { get, path, send } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { date, number, plural, title } from '../lib/format.js';
import { live } from '../lib/live.js';
import { session } from '../lib/session.js';
import { textInput } from '../parts/controls.js';
import { askDelete, deleteAndLeave } from '../parts/deletion.js';
import { dialog, opener } from '../parts/dialog.js';
import { askGroupWorkflow, askRollout } from '../parts/fleetwork.js';
import { field, idInput } from '../parts/form.js';
import { conditionFilter, meter, tiles } from '../parts/health.js';
import { listing } from '../parts/listing.js';
import { askAddMembers, askRemoveMembers } from '../parts/selection.js';
import { button, go, heading, labels, link, reach, tabs } from '../parts/widgets.js';
import { deploymentListing } from './deployments.js';
import { runColumns, runListing } from './rollouts.js';

// A group's reply would otherwise name each of thousands of members.
const brief = 'id,description,labels,deployment_statuses,visibility,tenant_name,created_at,created_by';

const sizeOf = (group) => Object.values(group.deployment_statuses ?? {}).reduce((sum, count) => sum + count, 0);

const healthOf = ({ deployment_statuses: of }) => meter([
  [of?.good, 'installed', 'good'], [of?.in_progress, 'in progress', 'busy'], [of?.held, 'held', 'warn'], [of?.requires_attention, 'not installed or in trouble', 'warn'],
]);

function askCreate() {
  const [id, description] = [idInput(), textInput('description')];
  dialog({
    name: 'New group', verb: 'Create', content: [field('Name', id), field('Description', description)],
    async submit() {
      // The same request would change a group that is there.
      if ((await get('/deployment-groups', { id: id.value, _include: 'id' })).items.length > 0) throw new Error(`There is a group ${id.value} already.`);
      go('groups', (await send('PUT', path`/deployment-groups/${id.value}`, { description: description.value })).id);
    },
  });
}

export async function groups(page, signal) {
  fill(page, heading('Groups', { actions: session.has('operations') && button('New group', askCreate, 'primary') }), await listing(signal, {
    route: '/deployment-groups', query: { _sort: 'id', _include: brief }, search: 'Search groups',
    whenEmpty: 'No groups yet. A group lets you update many deployments together.',
    columns: {
      Name: (g) => [link('groups', g.id), reach(g), g.description && h('small.clamp', g.description)],
      Members: (g) => number(sizeOf(g)),
      Health: (g) => sizeOf(g) > 0 && healthOf(g),
      Labels: (g) => labels(g.labels),
      Created: (g) => date(g.created_at),
    },
  }));
}

const members = (signal, id) => deploymentListing(signal, {
  query: { _group_id: id }, search: 'Search members', filters: conditionFilter, whenEmpty: 'No members yet.',
  tools: session.has('operations') && h('div.tools',
    button('Add members', opener(() => askAddMembers(id)), 'small'), button('Remove members', opener(() => askRemoveMembers(id)), 'small')),
});

const views = { members, rollouts: runListing };

export async function group(page, signal, id, tab = 'members') {
  if (!Object.hasOwn(views, tab)) throw new Error('There is no such page.');
  const [route, home] = [path`/deployment-groups/${id}`, path`#/groups/${id}`];
  const head = h('div.stack');
  const remove = () => askDelete(id, 'Deletes the group. Its deployments stay as they are.', () => deleteAndLeave(route, 'groups'));
  const count = async (condition) => (await get('/deployments', { _group_id: id, condition, _size: 0 }, signal)).metadata.pagination.total;
  await live(signal, async () => {
    const found = await get(route, { _include: brief }, signal);
    const [health, { items: [latest] }] = await Promise.all([
      tiles(home, count), get('/execution-groups', { deployment_group_id: id, _sort: '-created_at', _size: 1 }, signal),
    ]);
    fill(head,
      heading(id, {
        status: [reach(found), labels(found.labels)],
        facts: [plural(sizeOf(found), 'member'), found.description, latest && [runColumns.What(latest)[0], ' ', runColumns.Status(latest)[0]]],
        actions: session.has('operations') && [
          sizeOf(found) > 0 && [button('Update', opener(() => askRollout(id)), 'primary'), button('Run…', opener(() => askGroupWorkflow(id)))],
          button('Delete', remove),
        ],
      }),
      health);
  }, 2000);
  fill(page, head, tabs('Group', Object.keys(views).map((name) => [title(name), `${home}/${name}`]), title(tab)), await views[tab](signal, id));
}
