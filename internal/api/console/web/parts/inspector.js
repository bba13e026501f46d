import { get } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { plural } from '../lib/format.js';
import { warn } from '../lib/live.js';
import { session } from '../lib/session.js';
import { opener } from './dialog.js';
import { rows } from './rows.js';
import { instanceState } from './topology.js';
import { badge, button, empty, searchBox, values } from './widgets.js';
import { askWorkflow } from './workflows.js';

// inspector lists the instances of a card, and shows the chosen one in full.
export function inspector(deployment, signal) {
  const head = h('div');
  const detail = h('div.detail');
  const filter = searchBox('Filter by id or state', list);
  const box = rows({ label: 'Instances', key: (i) => i.id, render: (i) => [h('code.grow', i.id), badge(instanceState(i))], onselect: choose });
  let instances = [];
  let chosen;

  function list() {
    const text = filter.value.toLowerCase();
    box.show(instances.filter((i) => i.id.toLowerCase().includes(text) || instanceState(i).includes(text)));
  }

  async function choose(summary) {
    chosen = summary;
    try {
      // An instance's id is unique only within its deployment.
      const { items } = await get('/node-instances', { deployment_id: deployment, id: summary.id }, signal);
      if (chosen === summary && items.length > 0) fill(detail, describe(items[0]));
    } catch (error) {
      if (!signal.aborted) warn(error.message);
    }
  }

  function describe(instance) {
    const heal = opener(() => askWorkflow(deployment, 'heal', { node_instance_id: instance.id }));
    const places = { host: instance.host_id, ...Object.fromEntries((instance.scaling_groups ?? []).map((group) => [group.name, group.id])) };
    if (!places.host) delete places.host;
    return [
      h('div.title', h('h3.grow', instance.id), session.has('operations') && h('span', { 'data-key': instance.id }, button('Heal this', heal))),
      instance.broken && h('p.problem', instance.broken),
      instance.drift?.map((d) => h('p.notice', d.field ? `${d.field} is ${d.actual}, and should be ${d.wanted}` : d.actual)),
      Object.keys(places).length > 0 && values(places),
      h('h4', 'Runtime properties'), values(instance.runtime_properties, 'None.'),
    ];
  }

  function show(shape, fresh) {
    instances = fresh;
    fill(head, h('h2', shape.name), h('small', `${shape.type} · ${plural(instances.length, 'instance')}`));
    filter.hidden = instances.length < 10 && !filter.value;
    list();
    const current = instances.find((i) => i.id === chosen?.id) ?? instances[0];
    if (!current) {
      chosen = undefined;
      fill(detail, empty('No instances.'));
    } else if (current.id !== chosen?.id || current.version !== chosen.version || current.state !== chosen.state) {
      choose(current);
    }
  }

  return { element: h('section.panel.inspector', { 'aria-label': 'Instances' }, h('header', head, filter), box.element, detail), show };
}
