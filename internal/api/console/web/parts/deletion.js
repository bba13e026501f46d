import { send } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { dialog } from './dialog.js';
import { go } from './widgets.js';

export const askDelete = (name, effect, submit, { controls, everywhere } = {}) =>
  dialog({ name: `Delete ${name}`, verb: 'Delete', danger: true, everywhere, content: [h('p', {}, effect), controls], submit });

// deleteAndLeave deletes what the page shows, and goes to its section. Meanwhile nothing may ask for it.
export async function deleteAndLeave(route, section, query) {
  dispatchEvent(new Event('leaving'));
  try {
    await send('DELETE', route, undefined, { query });
  } catch (error) {
    dispatchEvent(new Event('stale'));
    throw error;
  }
  go(section);
}
