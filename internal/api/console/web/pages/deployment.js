import { all, get, path } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { date, number, plural, title } from '../lib/format.js';
import { live } from '../lib/live.js';
import { session } from '../lib/session.js';
import { isSilent } from '../lib/trouble.js';
import { askDelete, deleteAndLeave } from '../parts/deletion.js';
import { detailsTab } from '../parts/details.js';
import { opener } from '../parts/dialog.js';
import { driftTab } from '../parts/drift.js';
import { inspector } from '../parts/inspector.js';
import { revisionsTab } from '../parts/revisions.js';
import { topology } from '../parts/topology.js';
import { troubles } from '../parts/troubles.js';
import { askRollback, askUpdate } from '../parts/update.js';
import { badge, button, go, heading, labels, link, progress, reach, tabs } from '../parts/widgets.js';
import { askAnyWorkflow, askResume, askScale, askWorkflow } from '../parts/workflows.js';
import { agentsOf } from './agents.js';
import { executionListing } from './executions.js';

// Each tab is given its element, a signal, and a function for the deployment as it now stands.
const views = {
  topology: topologyTab, executions: executionsTab, revisions: revisionsTab, drift: driftTab,
  agents: (body, signal, now) => agentsOf(body, signal, now().id), details: detailsTab,
};

// marks has the deployment's condition, and what else is wrong that it does not say.
function marks(deployment) {
  const { condition, silent, live_instances: live, drifted_instances: drifted } = deployment;
  const partly = live > 0 && deployment.installation_status !== 'active';
  return [
    badge(condition),
    partly && condition !== 'partly_installed' && badge('partly_installed'),
    drifted > 0 && live > 0 && condition !== 'drifted' && badge('drifted'),
    silent.length > 0 && h('span.badge.bad', `${plural(silent.length, 'agent')} silent`),
  ];
}

export async function deployment(page, signal, id, tab = 'topology') {
  if (!Object.hasOwn(views, tab)) throw new Error('There is no such page.');
  const [head, body] = [h('div.stack'), h('div.stack')];
  let current;
  const remove = () =>
    askDelete(id, 'Deletes the deployment, with its executions and their logs.', () => deleteAndLeave(path`/deployments/${id}`, 'deployments'));

  function actions(latest) {
    const active = current.installation_status === 'active';
    const vacant = current.live_instances === 0;
    const available = (name) => current.workflows.some((w) => w.name === name && w.is_available);
    const workflow = (name, style) => available(name) && button(title(name), opener(() => askWorkflow(id, name)), style);
    const resume = () => askResume(latest, () => go('executions', latest.id));
    const resumable = latest?.resumable && !latest.workflow_id.startsWith('check_');
    const broken = current.condition === 'broken';
    return [
      resumable && h('button.primary', { type: 'button', 'data-key': latest.id, onclick: resume }, 'Resume'),
      latest?.workflow_id === 'update' && latest.status !== 'terminated' && button('Roll back', () => askRollback(id)),
      !active && workflow('install', resumable ? '' : 'primary'),
      !vacant && available('scale') && button('Scale', opener(() => askScale(id)), active && !resumable && !broken ? 'primary' : ''),
      button('Update', opener(() => askUpdate(id))),
      !vacant && workflow('heal', active && !resumable && broken ? 'primary' : ''),
      button('Run…', opener(() => askAnyWorkflow(id))),
      vacant ? button('Delete', remove) : workflow('uninstall'),
    ];
  }

  await live(signal, async () => {
    const found = await get(path`/deployments/${id}`, {}, signal);
    const agents = await all('/agents', { deployment_id: id, _include: 'host_id,state,last_contact' }, signal);
    current = { ...found, silent: agents.filter(isSilent) };
    const latest = current.latest_execution && (await get(path`/executions/${current.latest_execution}`, {}, signal));
    const busy = current.deployment_status === 'in_progress';
    fill(head, heading(current.display_name || id, {
      status: [marks(current), reach(current)],
      facts: [
        current.display_name && current.display_name !== id && h('code', id),
        ['Blueprint ', link('blueprints', current.blueprint_id)],
        latest && [link('executions', latest.id, title(latest.workflow_id)), ' ', busy
          ? [progress(latest), ` ${number(latest.finished_operations)} of ${number(latest.total_operations)}`]
          : `${latest.status_display} ${date(latest.ended_at)}`],
        current.site_name && `At ${current.site_name}`,
        current.labels?.length > 0 && labels(current.labels),
      ],
      actions: session.has('operations') && !busy && current.condition !== 'held' && actions(latest),
    }), current.condition === 'held' && h('p.notice', 'It is being adopted, and nothing runs until "cfy-go adopt confirm".'));
  });
  fill(page, head, tabs('Deployment', Object.keys(views).map((name) => [title(name), path`#/deployments/${id}/${name}`]), title(tab)), body);
  await views[tab](body, signal, () => current);
}

async function topologyTab(body, signal, now) {
  const { id } = now();
  const side = inspector(id, signal);
  const [wrong, note] = [h('div'), h('div')];
  let instances = [];
  let byNode = new Map();
  let chosen;
  let drawn;
  const instancesOf = (shape) => shape.nodes.flatMap((node) => byNode.get(node) ?? []);
  const picture = topology((shape) => side.show((chosen = shape), instancesOf(shape)));
  fill(body, wrong, note, h('div.split', picture.element, side.element));

  function point(instanceID) {
    const instance = instances.find((i) => i.id === instanceID);
    side.pick(instance);
    picture.show(instance.node_id);
    side.element.scrollIntoView({ block: 'nearest' });
  }

  await live(signal, async () => {
    const found = await all('/node-instances', { deployment_id: id, _include: 'id,node_id,state,version,broken,drift,setback' }, signal);
    const silent = new Map(now().silent.map((agent) => [agent.host_id, agent]));
    instances = found.map((instance) => ({ ...instance, silence: silent.get(instance.id) }));
    fill(wrong, troubles(instances, point));
    byNode = Map.groupBy(instances, (instance) => instance.node_id);
    const basis = JSON.stringify([now().blueprint_id, now().updated_at, [...byNode.keys()].sort()]);
    if (basis !== drawn) {
      const layout = await get(path`/deployments/${id}/layout`, {}, signal);
      fill(note, !layout.layered && layout.shapes.length > 0 && h('p.notice', 'These nodes are too many, or too tangled, to draw with their relationships.'));
      picture.draw(layout);
      drawn = basis;
    }
    picture.update(instancesOf, now().scaling_groups);
    if (chosen) side.show(chosen, instancesOf(chosen));
  });
}

async function executionsTab(body, signal, now) {
  fill(body, await executionListing(signal, now().id));
}
