import { all, get, path, send } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { date, number, title } from '../lib/format.js';
import { live } from '../lib/live.js';
import { session } from '../lib/session.js';
import { dialog, opener } from '../parts/dialog.js';
import { inspector } from '../parts/inspector.js';
import { topology } from '../parts/topology.js';
import { badge, button, deploymentState, go, heading, link, panel, problem, progress, table, tabs, values } from '../parts/widgets.js';
import { askAnyWorkflow, askScale, askUpdate, askWorkflow } from '../parts/workflows.js';
import { agentsOf } from './agents.js';
import { executionListing } from './executions.js';

// Each tab is given its element, a signal, and a function for the deployment as it now stands.
const views = { topology: topologyTab, executions: executionsTab, agents: (body, signal, now) => agentsOf(body, signal, now().id), details: detailsTab };

export async function deployment(page, leaving, id, tab = 'topology') {
  if (!Object.hasOwn(views, tab)) throw new Error('There is no such page.');
  const [head, body] = [h('div'), h('div.stack')];
  let current;
  // Nothing may ask for the deployment while it is being deleted.
  const deleting = new AbortController();
  const signal = AbortSignal.any([leaving, deleting.signal]);

  const remove = () => dialog({
    name: `Delete ${id}`, verb: 'Delete', danger: true, content: h('p', 'Deletes the deployment, with its executions and their logs.'),
    async submit() {
      deleting.abort();
      await send('DELETE', path`/deployments/${id}`).catch((error) => {
        dispatchEvent(new Event('stale'));
        throw error;
      });
      go('deployments');
    },
  });

  function actions() {
    const active = current.installation_status === 'active';
    const workflow = (name, style) => button(title(name), opener(() => askWorkflow(id, name)), style);
    return [
      !active && workflow('install', 'primary'),
      active && button('Scale', opener(() => askScale(id)), 'primary'),
      button('Update', opener(() => askUpdate(id))), workflow('heal'), button('Run…', opener(() => askAnyWorkflow(id))), workflow('uninstall'),
      !active && button('Delete', remove),
    ];
  }

  await live(signal, async () => {
    current = await get(path`/deployments/${id}`, {}, signal);
    const latest = current.latest_execution && (await get(path`/executions/${current.latest_execution}`, {}, signal));
    const busy = current.deployment_status === 'in_progress';
    fill(head, heading(current.display_name || id, {
      status: badge(deploymentState(current)),
      facts: [
        ['Blueprint ', link('blueprints', current.blueprint_id)],
        latest && [link('executions', latest.id, title(latest.workflow_id)), ' ', busy
          ? [progress(latest), ` ${number(latest.finished_operations)} of ${number(latest.total_operations)}`]
          : `${latest.status_display} ${date(latest.ended_at)}`],
      ],
      actions: session.has('operations') && !busy && actions(),
    }));
  });
  fill(page, head, tabs('Deployment', Object.keys(views).map((name) => [title(name), path`#/deployments/${id}/${name}`]), title(tab)), body);
  await views[tab](body, signal, () => current);
}

async function topologyTab(body, signal, now) {
  const { id } = now();
  const side = inspector(id, signal);
  const note = h('div');
  let byNode = new Map();
  let chosen;
  let drawn;
  const instancesOf = (shape) => shape.nodes.flatMap((node) => byNode.get(node) ?? []);
  const picture = topology((shape) => side.show((chosen = shape), instancesOf(shape)));
  fill(body, note, h('div.split', picture.element, side.element));

  await live(signal, async () => {
    const instances = await all('/node-instances', { deployment_id: id, _include: 'id,node_id,state,version,broken,drift' }, signal);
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

async function detailsTab(body, signal, now) {
  const { id } = now();
  const ask = (kind) => get(path`/deployments/${id}/${kind}`, {}, signal);
  const evaluated = (kind, asked = ask(kind)) =>
    asked.then((reply) => [reply.warning && h('p.notice', reply.warning), values(reply[kind], 'None.')], problem);
  let asked, basis;
  await live(signal, async () => {
    // Outputs ask the cloud, so they are read once a minute, and when an execution begins or ends.
    const present = [Math.floor(Date.now() / 60000), now().latest_execution, now().latest_execution_status].join();
    if (present !== basis) [asked, basis] = [ask('outputs'), present];
    const [outputs, capabilities, policies] = await Promise.all([evaluated('outputs', asked), evaluated('capabilities'), all('/policies', { deployment_id: id }, signal)]);
    fill(body,
      now().description && h('p.description', now().description),
      now().warnings?.map((warning) => h('p.notice', warning)),
      panel('Outputs', null, outputs),
      now().capabilities && Object.keys(now().capabilities).length > 0 && panel('Capabilities', null, capabilities),
      panel('Inputs', null, values(now().inputs, 'None.')),
      policies.length > 0 && panel('Policies', null, table({
        Policy: (p) => p.id, Group: (p) => p.group, State: (p) => [badge(p.state), ' ', p.reason],
        'Last fired': (p) => p.latest_execution && link('executions', p.latest_execution, date(p.fired_at)),
      }, policies)));
  }, 3000);
}
