import { h } from '../lib/dom.js';
import { tar } from '../lib/tar.js';
import { edited } from './form.js';
import { picker } from './picker.js';
import { toggle } from './widgets.js';

// environmentList lets the user tick those of some documents that are a template's environments.
export function environmentList(onchange) {
  const element = h('div.field.environments', { role: 'group', 'aria-label': 'Environment files', hidden: true });
  let paths = [];

  function number() {
    for (const box of element.querySelectorAll('input')) box.parentNode.lastChild.textContent = (box.checked && paths.length > 1 && paths.indexOf(box.value) + 1) || '';
    onchange?.();
  }

  function onclick({ target: { value, checked } }) {
    paths = [...paths.filter((path) => path !== value), ...(checked ? [value] : [])];
    number();
  }

  // offer keeps the ticks of files that are chosen again.
  function offer(documents, ticked = paths) {
    const offered = documents.filter((d) => !d.kind).map((d) => d.path);
    paths = ticked.filter((path) => offered.includes(path));
    element.hidden = offered.length === 0;
    element.replaceChildren(h('span', 'Environment files'),
      ...offered.map((value) => h('label.toggle', h('input', { type: 'checkbox', value, checked: paths.includes(value), onclick }), h('code', value), h('span.tag'))),
      h('small', 'Tick those that apply. One that is ticked later wins.'));
    number();
  }

  return { element, offer, paths: () => paths };
}

const base64 = (blob) => new Promise((resolve, reject) => {
  const reader = new FileReader();
  reader.onload = () => resolve(reader.result.slice(reader.result.indexOf(',') + 1));
  reader.onerror = () => reject(reader.error);
  reader.readAsDataURL(blob);
});

// environmentsField asks for one deployment's own environments, in place of the present ones.
// onchange is told whether there would be any. read gives undefined if they stay as they are.
export function environmentsField(present = [], onchange) {
  const tell = () => onchange(list.paths().length > 0 || (present.length > 0 && !dropping));
  const list = environmentList(tell);
  let dropping = false;
  const files = picker({
    names: ['environment-folder', 'environment-file'], labels: ['A folder', 'Or files'],
    hint: 'Include the templates and other files that the environments name.',
    onpick(picked, documents) {
      const candidates = documents.filter((d) => !d.kind);
      list.offer(documents, candidates.length === 1 ? [candidates[0].path] : undefined);
      edited(list.element);
    },
  });

  function drop(on) {
    dropping = on;
    tell();
  }

  async function read() {
    const picked = await files.read();
    if (picked.length === 0) return dropping ? { paths: [] } : undefined;
    if (list.paths().length === 0) throw new Error('None of the chosen files is ticked as an environment.');
    return { archive: await base64(tar(picked)), paths: list.paths() };
  }

  const element = h('details.environment', h('summary', 'Environment files', present.length > 0 && `: ${present.join(', ')}`),
    present.length > 0 && [h('p.muted', 'Those that you choose replace these.'), toggle('Use none of these any more', drop)],
    files.element, list.element);
  return { element, read };
}
