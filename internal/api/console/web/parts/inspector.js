import { get } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { plural } from '../lib/format.js';
import { warn } from '../lib/live.js';
import { session } from '../lib/session.js';
import { byGravity, exists, instanceState, troubleOf } from '../lib/trouble.js';
import { opener } from './dialog.js';
import { driftOf } from './drift.js';
import { rows } from './rows.js';
import { subjectLabel } from './subject.js';
import { badge, button, empty, link, searchBox, tone, values } from './widgets.js';
import { askWorkflow } from './workflows.js';

// inspector lists the instances of a card, and the gravest first, and shows one in full: that, until the user picks another.
export function inspector(deployment, signal) {
  const head = h('div');
  const detail = h('div.detail');
  const filter = searchBox('Filter by id or state', list);
  const box = rows({ label: 'Instances', key: (i) => i.id, render: (i) => [h('code.grow.subject', subjectLabel(i.id)), badge(instanceState(i))], onselect: pick });
  let instances = [];
  let chosen;
  let picked;

  function list() {
    const text = filter.value.toLowerCase();
    box.show(instances.filter((i) => i.id.toLowerCase().includes(text) || instanceState(i).includes(text)));
  }

  function pick(summary) {
    picked = summary.id;
    choose(summary);
  }

  async function choose(summary) {
    chosen = summary;
    try {
      // An instance's id is unique only within its deployment.
      const { items } = await get('/node-instances', { deployment_id: deployment, id: summary.id }, signal);
      if (chosen === summary && items.length > 0) fill(detail, describe({ ...items[0], silence: summary.silence }));
    } catch (error) {
      chosen = undefined;
      if (!signal.aborted) warn(error.message);
    }
  }

  function describe(instance) {
    const heal = opener(() => askWorkflow(deployment, 'heal', { node_instance_id: instance.id }));
    const places = { state: instance.state, host: instance.host_id, ...Object.fromEntries((instance.scaling_groups ?? []).map((group) => [group.name, group.id])) };
    if (!places.host) delete places.host;
    const trouble = troubleOf(instance);
    const { execution_id: execution } = instance.setback ?? {};
    const healable = session.has('operations') && !instance.retired && exists(instance);
    return [
      h('div.title', h('h3', instance.id), healable && h('span', { 'data-key': instance.id }, button('Heal this', heal))),
      trouble && trouble.state !== 'drifted' && h(`p.${tone(trouble.state) === 'bad' ? 'problem' : 'notice'}`,
        trouble.operation && h('b', `${trouble.operation}: `), trouble.reason, execution && ['\n', link('executions', execution, 'See the execution')]),
      driftOf(instance),
      values(places),
      h('h4', 'Runtime properties'), values(instance.runtime_properties, 'None.'),
    ];
  }

  function show(shape, fresh) {
    instances = fresh.toSorted(byGravity);
    fill(head, h('h2', shape.name), h('small', `${shape.type} · ${plural(instances.length, 'instance')}`));
    filter.hidden = instances.length < 10 && !filter.value;
    list();
    const current = instances.find((i) => i.id === picked) ?? instances[0];
    if (!current) {
      chosen = undefined;
      fill(detail, empty('No instances.'));
    } else if (JSON.stringify(current) !== JSON.stringify(chosen)) {
      choose(current);
    }
  }

  return { element: h('section.panel.inspector', { 'aria-label': 'Instances' }, h('header', head, filter), box.element, detail), show, pick };
}
