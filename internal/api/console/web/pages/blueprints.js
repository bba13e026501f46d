import { get, path, url } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { date, valueText } from '../lib/format.js';
import { live } from '../lib/live.js';
import { session } from '../lib/session.js';
import { askDelete, deleteAndLeave } from '../parts/deletion.js';
import { opener } from '../parts/dialog.js';
import { constraintText } from '../parts/form.js';
import { listing } from '../parts/listing.js';
import { askDeploy, askUpload } from '../parts/upload.js';
import { button, empty, heading, labels, link, panel, reach, table } from '../parts/widgets.js';
import { deploymentListing } from './deployments.js';

export async function blueprints(page, signal) {
  fill(page, heading('Blueprints', { actions: session.has('user') && button('Upload', askUpload, 'primary') }), await listing(signal, {
    route: '/blueprints', search: 'Search blueprints', whenEmpty: 'No blueprints yet. Upload a Cloudify blueprint or a Heat template.',
    query: { _include: 'id,description,labels,visibility,tenant_name,created_at,created_by' },
    columns: {
      Name: (b) => [link('blueprints', b.id), reach(b)],
      Description: (b) => b.description && h('span.clamp', b.description),
      Labels: (b) => labels(b.labels),
      Uploaded: (b) => date(b.created_at),
      By: (b) => b.created_by,
    },
  }));
}

const inputTable = (inputs) => (inputs.length === 0 ? empty('It takes none.') : table({
  Name: ([name]) => h('code', name),
  Type: ([, input]) => input.type,
  Default: ([, input]) => 'default' in input && (input.hidden ? h('span.muted', 'hidden') : h('code.clamp', valueText(input.default))),
  Description: ([, input]) => [input.description, constraintText(input) && h('small.line', constraintText(input))],
}, inputs));

export async function blueprint(page, signal, id) {
  const route = path`/blueprints/${id}`;
  const head = h('div.stack');
  let found;
  const effect = () => ['Deletes the blueprint and its files from the manager.', found.visibility === 'global' && ' It is global, so each tenant loses it.'];
  const remove = () => askDelete(id, effect(), () => deleteAndLeave(route, 'blueprints'));
  await live(signal, async () => {
    found = await get(route, {}, signal);
    fill(head,
      heading(id, {
        status: reach(found),
        facts: [found.main_file_name, `Uploaded ${date(found.created_at)} by ${found.created_by}`, found.labels?.length > 0 && labels(found.labels)],
        actions: [
          h('a.button', { href: url(`${route}/archive`), download: true }, 'Download'),
          session.mayChange(found, 'user') && button('Delete', remove),
          session.has('operations') && button('Deploy', opener(() => askDeploy(id)), 'primary'),
        ],
      }),
      found.description && h('p.description', found.description),
      panel('Inputs', null, inputTable(Object.entries(found.plan.inputs ?? {}))));
  }, 3000);
  fill(page, head, await deploymentListing(signal, { name: 'Deployments', query: { blueprint_id: id }, whenEmpty: 'None yet.' }));
}
