import { get, path, send, url } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { date, valueText } from '../lib/format.js';
import { session } from '../lib/session.js';
import { dialog, opener } from '../parts/dialog.js';
import { constraintText } from '../parts/form.js';
import { listing } from '../parts/listing.js';
import { askDeploy, askUpload } from '../parts/upload.js';
import { button, empty, go, heading, link, panel, table } from '../parts/widgets.js';
import { deploymentListing } from './deployments.js';

export async function blueprints(page, signal) {
  fill(page, heading('Blueprints', { actions: session.has('user') && button('Upload', askUpload, 'primary') }), await listing(signal, {
    route: '/blueprints', search: 'Search blueprints', whenEmpty: 'No blueprints yet. Upload a Cloudify blueprint or a Heat template.',
    query: { _include: 'id,description,created_at,created_by' },
    columns: { Name: (b) => link('blueprints', b.id), Description: (b) => h('span.clamp', b.description), Uploaded: (b) => date(b.created_at), By: (b) => b.created_by },
  }));
}

export async function blueprint(page, signal, id) {
  const route = path`/blueprints/${id}`;
  const [found, deployments] = await Promise.all([get(route, {}, signal), deploymentListing(signal, { query: { blueprint_id: id }, whenEmpty: 'None yet.' })]);
  const inputs = Object.entries(found.plan.inputs ?? {});
  const remove = () => dialog({
    name: `Delete ${id}`, verb: 'Delete', danger: true, content: h('p', 'Deletes the blueprint and its files from the manager.'),
    submit: () => send('DELETE', route).then(() => go('blueprints')),
  });
  deployments.prepend(h('header', h('h2', 'Deployments')));
  fill(page,
    heading(id, {
      facts: [found.main_file_name, `Uploaded ${date(found.created_at)} by ${found.created_by}`],
      actions: [
        h('a.button', { href: url(`${route}/archive`), download: true }, 'Download'),
        session.has('user') && button('Delete', remove),
        session.has('operations') && button('Deploy', opener(() => askDeploy(id)), 'primary'),
      ],
    }),
    found.description && h('p.description', found.description),
    panel('Inputs', null, inputs.length === 0 ? empty('It takes none.') : table({
      Name: ([name]) => h('code', name),
      Type: ([, input]) => input.type,
      Default: ([, input]) => 'default' in input && h('code.clamp', valueText(input.default)),
      Description: ([, input]) => [input.description, ' ', h('small', constraintText(input))],
    }, inputs)),
    deployments);
}
