import { h } from '../lib/dom.js';
import { field } from './form.js';

const mostExamined = 100;
const versionKeys = { blueprint: /^\W*tosca_definitions_version\W/m, template: /^\W*(heat_template_version|\w+TemplateFormatVersion)\W/m };

const pathOf = (file) => file.webkitRelativePath.split('/').slice(1).join('/') || file.name;

// documentsAmong guesses each one's kind: blueprint, template or neither. That only decides what is offered.
async function documentsAmong(files) {
  const documents = files.filter((file) => /\.(ya?ml|json|template|hot|env)$/i.test(file.name) && !/(^|\/)\./.test(pathOf(file)));
  documents.sort((a, b) => pathOf(a).split('/').length - pathOf(b).split('/').length || pathOf(a).localeCompare(pathOf(b)));
  return Promise.all(documents.slice(0, mostExamined).map(async (file) => {
    const text = await file.slice(0, 1 << 20).text().catch(() => '');
    return { path: pathOf(file), kind: Object.keys(versionKeys).find((kind) => versionKeys[kind].test(text)) };
  }));
}

// picker asks for a folder or for files. onpick is given the files, and the documents among them.
export function picker({ names: [folderName, fileName], labels: [folderLabel, fileLabel], hint, onpick }) {
  const folder = h('input', { name: folderName, type: 'file', webkitdirectory: true, onchange: () => (picking = pick(folder, loose)) });
  const loose = h('input', { name: fileName, type: 'file', multiple: true, onchange: () => (picking = pick(loose, folder)) });
  let files = [];
  let picking;

  async function pick(input, other) {
    other.value = '';
    const picked = (files = [...input.files].filter((file) => !file.webkitRelativePath.includes('/.git/')));
    const documents = await documentsAmong(picked);
    if (picked === files) onpick(picked, documents);
  }

  // A browser may not read a file that has changed since it was chosen.
  async function read() {
    await picking;
    for (const file of files) {
      if (await file.slice(0, 1).arrayBuffer().then(() => true, () => false)) continue;
      folder.value = loose.value = '';
      throw new Error(`${pathOf(file)} has changed or gone since you chose it. Choose it again.`);
    }
    return files;
  }

  return { element: [h('div.pair', field(folderLabel, folder), field(fileLabel, loose)), hint && h('small.rule', hint)], read };
}
