import { all, get, path } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { date, valueText } from '../lib/format.js';
import { live } from '../lib/live.js';
import { badge, empty, link, panel, problem, table, values } from './widgets.js';

// published lists outputs or capabilities. With no values, it has only what they would be.
function published(declared, found) {
  const entries = Object.entries(declared ?? {});
  if (entries.length === 0) return empty('None.');
  return h('dl.values.published', entries.map(([name, { description }]) =>
    [h('dt', name), h('dd', found && valueText(found[name] ?? null), description && h('small', description))]));
}

export async function detailsTab(body, signal, now) {
  const { id } = now();

  // Instances keep their runtime properties when they are deleted, so the values would name what is gone.
  async function evaluated(kind) {
    const declared = now()[kind];
    if (Object.keys(declared ?? {}).length === 0) return () => published();
    if (now().live_instances === 0 && now().installation_status !== 'active') {
      return () => [h('p.notice', 'Nothing is installed, so these have no values.'), published(declared)];
    }
    return get(path`/deployments/${id}/${kind}`, {}, signal)
      .then((reply) => () => [reply.warning && h('p.notice', reply.warning), published(declared, reply[kind])], (error) => () => problem(error));
  }

  let asked, basis;
  await live(signal, async () => {
    // Outputs ask the cloud, so they are read once a minute, and when an execution begins or ends.
    const present = [Math.floor(Date.now() / 60000), now().latest_execution, now().latest_execution_status].join();
    if (present !== basis) [asked, basis] = [evaluated('outputs'), present];
    const [outputs, capabilities, policies] = await Promise.all([asked, evaluated('capabilities'), all('/policies', { deployment_id: id }, signal)]);
    fill(body,
      now().description && h('p.description', now().description),
      now().warnings?.map((warning) => h('p.notice', warning)),
      panel('Outputs', null, outputs()),
      Object.keys(now().capabilities ?? {}).length > 0 && panel('Capabilities', null, capabilities()),
      panel('Inputs', null, values(now().inputs, 'None.')),
      policies.length > 0 && panel('Policies', null, table({
        Policy: (p) => p.id, Group: (p) => p.group, State: (p) => [badge(p.state), ' ', p.reason],
        'Last fired': (p) => p.latest_execution && link('executions', p.latest_execution, date(p.fired_at)),
      }, policies)));
  }, 3000);
}
