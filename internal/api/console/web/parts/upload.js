import { get, path, send } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { tar } from '../lib/tar.js';
import { dialog } from './dialog.js';
import { declaredForm, field, idInput } from './form.js';
import { go, toggle } from './widgets.js';
import { start } from './workflows.js';

const isDocument = (name) => /\.(ya?ml|json|template)$/i.test(name);

export function askUpload() {
  const id = idInput();
  const main = h('input', { name: 'main', placeholder: 'blueprint.yaml', list: 'main-files', autocomplete: 'off' });
  const candidates = h('datalist', { id: 'main-files' });
  const folder = h('input', { name: 'folder', type: 'file', webkitdirectory: true, onchange: () => pick(folder, file) });
  const file = h('input', { name: 'file', type: 'file', onchange: () => pick(file, folder) });
  let archive;

  function pick(input, other) {
    other.value = '';
    const files = [...input.files].filter((f) => !f.webkitRelativePath.includes('/.git/'));
    archive = files[0];
    if (!archive) return;
    const documents = files.filter((f) => isDocument(f.name) && f.webkitRelativePath.split('/').length <= 2).map((f) => f.name);
    id.value ||= archive.webkitRelativePath.split('/')[0] || archive.name.replace(/(\.tar)?\.\w+$/, '');
    main.value = documents.includes('blueprint.yaml') ? '' : documents[0] ?? '';
    fill(candidates, documents.map((name) => h('option', { value: name })));
    if (input === folder || documents.length > 0) archive = tar(files);
  }

  dialog({
    name: 'Upload a blueprint', verb: 'Upload',
    content: [field('A folder', folder), field('Or a file', file, 'A zip or tar archive, or one blueprint or template.'), field('Name', id), field('Main file', main), candidates],
    async submit() {
      if (!archive) throw new Error('Choose a folder or a file.');
      const body = new FormData();
      body.append('params', JSON.stringify({ application_file_name: encodeURIComponent(main.value) }));
      body.append('blueprint_archive', archive);
      go('blueprints', (await send('PUT', path`/blueprints/${id.value}`, body)).id);
    },
  });
}

export async function askDeploy(blueprint) {
  const form = declaredForm((await get(path`/blueprints/${blueprint}`)).plan.inputs);
  const id = idInput(blueprint);
  let install = true;
  let made;
  dialog({
    name: `Deploy ${blueprint}`, verb: 'Deploy',
    content: [field('Deployment name', id), form.elements, toggle('Install it now', (on) => (install = on), install)],
    async submit() {
      // After an install was refused, trying again must not trip over the deployment.
      await send('PUT', path`/deployments/${id.value}`, { blueprint_id: blueprint, inputs: form.values(), if_absent: made === id.value });
      made = id.value;
      if (!install) return go('deployments', made);
      await start(made, 'install').catch((error) => {
        throw new Error(`The deployment ${made} was made, but not installed: ${error.message}`);
      });
    },
  });
}
