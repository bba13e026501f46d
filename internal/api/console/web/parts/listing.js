import { get } from '../lib/api.js';
import { fill, h, throttled } from '../lib/dom.js';
import { number } from '../lib/format.js';
import { live, warn } from '../lib/live.js';
import { empty, searchBox, table } from './widgets.js';

const pageSize = 50;

// listing is a live table that the daemon pages and searches, newest first.
export async function listing(signal, { route, query, columns, whenEmpty, search }) {
  const body = h('div');
  const box = search && searchBox(search, throttled(() => turn(0), 200));
  let offset = 0;
  let requests = 0;

  async function refresh() {
    const request = ++requests;
    const { items, metadata } = await get(route, { _sort: '-created_at', ...query, _search: box?.value, _offset: offset, _size: pageSize }, signal);
    if (request !== requests) return;
    const { total } = metadata.pagination;
    const step = (text, by, possible) => h('button', { type: 'button', disabled: !possible, onclick: () => turn(offset + by) }, text);
    fill(body,
      items.length > 0 ? table(columns, items) : empty(box?.value ? 'Nothing matches.' : whenEmpty),
      (total > pageSize || offset > 0) && h('footer',
        h('span.muted', `${number(offset + 1)}–${number(offset + items.length)} of ${number(total)}`),
        step('Previous', -pageSize, offset > 0), step('Next', pageSize, offset + pageSize < total)));
  }

  function turn(to) {
    offset = Math.max(to, 0);
    refresh().catch((error) => signal.aborted || warn(error.message));
  }

  await live(signal, refresh, 2000);
  return h('section.panel', box && h('header', box), body);
}
