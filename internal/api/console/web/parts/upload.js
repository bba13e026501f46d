import { get, path, send } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { tar } from '../lib/tar.js';
import { dialog, whileHere } from './dialog.js';
import { environmentList, environmentsField } from './environments.js';
import { field, idInput } from './form.js';
import { declaredForm } from './inputs.js';
import { picker } from './picker.js';
import { go, toggle } from './widgets.js';
import { start } from './workflows.js';

const archiveSuffix = /\.(zip|csar|tar|tgz|tbz2?|tar\.gz|tar\.bz2)$/i;

const isLoose = (files) => files.length === 1 && !files[0].webkitRelativePath;
const isArchive = (files) => isLoose(files) && archiveSuffix.test(files[0].name);

export function askUpload() {
  const id = idInput();
  const main = h('input', { name: 'main', list: 'main-files', autocomplete: 'off' });
  const candidates = h('datalist', { id: 'main-files' });
  const listed = environmentList();
  const named = h('input', { name: 'environments', autocomplete: 'off' });
  const namedField = field('Environment files', named, 'For a template: their paths in the archive, with commas. A later one wins.');
  let suggested = '';

  function onpick(files, documents) {
    const first = files.find((file) => documents.some((d) => d.kind && d.path === file.name)) ?? files[0];
    const name = first?.webkitRelativePath.split('/')[0] || first?.name.replace(isArchive(files) ? archiveSuffix : /\.\w+$/, '');
    if (id.value === suggested) id.value = suggested = name ?? '';
    fill(candidates, documents.filter((d) => d.kind).map((d) => h('option', { value: d.path })));
    listed.offer(documents.some((d) => d.kind === 'template') && !documents.some((d) => d.kind === 'blueprint') ? documents : []);
    namedField.hidden = !isArchive(files);
  }

  const source = picker({
    names: ['folder', 'file'], labels: ['A folder', 'Or files'], onpick,
    hint: 'A blueprint or a template with the files that it names, or a zip, CSAR or tar archive of them.',
  });
  namedField.hidden = true;
  dialog({
    name: 'Upload a blueprint', verb: 'Upload',
    content: [
      source.element, field('Name', id), candidates,
      field('Main file', main, 'If empty: blueprint.yaml, or else the one template that no other file uses.'), listed.element, namedField,
    ],
    async submit() {
      const files = await source.read();
      if (files.length === 0) throw new Error('Choose a folder or a file.');
      const packed = isArchive(files);
      const body = new FormData();
      body.append('params', JSON.stringify({
        application_file_name: encodeURIComponent(main.value || (isLoose(files) && !packed ? files[0].name : '')),
        environments: packed ? named.value.split(',').map((name) => name.trim()).filter(Boolean) : listed.paths(),
      }));
      body.append('blueprint_archive', packed ? files[0] : tar(files));
      go('blueprints', (await send('PUT', path`/blueprints/${id.value}`, body)).id);
    },
  });
}

export async function askDeploy(blueprint) {
  const declared = await get(path`/blueprints/${blueprint}/form`, {}, whileHere());
  const form = declaredForm(declared.inputs, { groups: declared.groups });
  const environments = declared.takes_environments ? environmentsField([], form.besideEnvironment) : undefined;
  const id = idInput(blueprint);
  let install = true;
  let made;
  dialog({
    name: `Deploy ${blueprint}`, verb: 'Deploy',
    content: [field('Deployment name', id), environments?.element, form.element, toggle('Install it now', (on) => (install = on), install)],
    async submit() {
      // After an install was refused, trying again must not trip over the deployment.
      const name = id.value;
      const request = { blueprint_id: blueprint, ...form.changes(), environments: await environments?.read(), if_absent: made === name };
      await send('PUT', path`/deployments/${name}`, request);
      made = name;
      if (!install) return go('deployments', made);
      await start(made, { workflow_id: 'install' }).catch((error) => {
        throw new Error(`The deployment ${made} was made, but not installed: ${error.message}`);
      });
    },
  });
}
