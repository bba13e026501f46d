import { path, send, url } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { date } from '../lib/format.js';
import { session } from '../lib/session.js';
import { tar } from '../lib/tar.js';
import { beside, checkbox, visibilityChoice } from '../parts/controls.js';
import { askDelete } from '../parts/deletion.js';
import { dialog } from '../parts/dialog.js';
import { field } from '../parts/form.js';
import { listing } from '../parts/listing.js';
import { button, heading, reach, rowButton } from '../parts/widgets.js';

const nameOf = (plugin) => `${plugin.package_name} ${plugin.package_version}`;

const routeOf = (plugin) => path`/plugins/${plugin.id}`;

const allowing = 'Let confined tenants run it on the manager, as the daemon’s account';

function askUpload() {
  const wagon = h('input', { name: 'wagon', type: 'file', required: true });
  const types = h('input', { name: 'types', type: 'file', multiple: true, accept: '.yaml,.yml' });
  const [visibility, allow] = [visibilityChoice(), checkbox('allow')];
  dialog({
    name: 'Upload a plugin', verb: 'Upload',
    content: [
      field('Wagon', wagon, 'A .wgn file, or an archive of one with its YAML files.'), field('Its plugin.yaml files', types),
      field('Seen by', visibility), beside(allow, allowing),
    ],
    submit: () => send('POST', '/plugins', types.files.length > 0 ? tar([...wagon.files, ...types.files]) : wagon.files[0],
      { query: { visibility: visibility.value, allow_confined: allow.checked } }),
  });
}

function askChange(plugin) {
  const [visibility, allow] = [visibilityChoice(plugin.visibility), checkbox('allow', plugin.allow_confined)];
  dialog({
    name: `Change ${nameOf(plugin)}`, verb: 'Change', danger: true,
    content: [field('Seen by', visibility, 'This can be widened, but not narrowed again.'), beside(allow, allowing)],
    submit: () => send('PATCH', routeOf(plugin), {
      visibility: visibility.value === plugin.visibility ? undefined : visibility.value,
      allow_confined: allow.checked === plugin.allow_confined ? undefined : allow.checked,
    }),
  });
}

const askRemove = (plugin) => askDelete(nameOf(plugin),
  ['Deletes this version, unless a blueprint or a deployment uses it.', plugin.visibility === 'global' && ' It is global, so each tenant loses it.'],
  () => send('DELETE', routeOf(plugin)));

export async function plugins(page, signal) {
  fill(page, heading('Plugins', { actions: session.administers && button('Upload', askUpload, 'primary') }), await listing(signal, {
    route: '/plugins', query: { _sort: ['package_name', '-uploaded_at'] }, search: 'Search plugins',
    whenEmpty: 'No plugins have been uploaded. Those that are built in need no upload.',
    columns: {
      Package: (p) => [h('b', p.package_name), reach(p), ' ', p.allow_confined && h('span.tag', 'for confined tenants too')],
      Version: (p) => p.package_version,
      'Runs on': (p) => [p.supported_platform, ...p.supported_py_versions].filter(Boolean).join(', '),
      Uploaded: (p) => `${date(p.uploaded_at)} by ${p.created_by}`,
      Actions: (p) => [
        h('a.button.small', { href: url(`${routeOf(p)}/archive`, { full_archive: true }), download: true, 'aria-label': `Download ${nameOf(p)}` }, 'Download'),
        session.administers && session.mayChange(p, 'user') && [
          rowButton('Change', nameOf(p), () => askChange(p), p), rowButton('Delete', nameOf(p), () => askRemove(p), p),
        ],
      ],
    },
  }));
}
