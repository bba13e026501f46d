import { get } from '../lib/api.js';
import { fill, h, throttled } from '../lib/dom.js';
import { number } from '../lib/format.js';
import { live, warn } from '../lib/live.js';
import { note, place } from '../lib/place.js';
import { empty, searchBox, table } from './widgets.js';

const pageSize = 50;

const mentioning = (text) => ({ _mentions: text });

// listing is a live table that the daemon pages, searches and filters, newest first.
// search labels a box, of whose text searchBy makes a query. filters is {parameter: [[value, text]]}, where the first
// text names the filter, and a value may be several with commas. The address keeps the page and all that narrows it.
export async function listing(signal, { route, query, columns, whenEmpty, name, tools, search, searchBy = mentioning, filters = {} }) {
  const { settings, route: home } = place();
  const body = h('div');
  const box = search ? searchBox(search, throttled(() => turn(1), 200)) : undefined;
  if (box) box.value = settings.get('search') ?? '';
  const selects = Object.entries(filters).map(([parameter, options]) =>
    h('select', { name: parameter, 'aria-label': options[0][1], onchange: () => turn(1) },
      options.map(([value, text]) => h('option', { value, selected: value === settings.get(parameter) }, text))));
  const chosen = () => Object.fromEntries(selects.map((select) => [select.name, select.value]));
  let page = /^[1-9]\d{0,5}$/.test(settings.get('page')) ? Number(settings.get('page')) : 1;
  let requests = 0;

  function moveTo(to) {
    page = to;
    // The address changes a moment before the page is left.
    if (place().route === home) note({ page: page > 1 && page, search: box?.value, ...chosen() });
  }

  async function refresh() {
    const request = ++requests;
    const offset = (page - 1) * pageSize;
    const text = box?.value.trim();
    const narrowing = text ? await searchBy(text, signal) : {};
    for (const { name: parameter, value } of selects) if (value) narrowing[parameter] = value.split(',');
    const { items, metadata } = await get(route, { _sort: '-created_at', ...query, ...narrowing, _offset: offset, _size: pageSize }, signal);
    if (request !== requests) return;
    const { total } = metadata.pagination;
    const last = Math.max(1, Math.ceil(total / pageSize));
    if (page > last) {
      moveTo(last);
      return refresh();
    }
    const step = (label, by, possible) => h('button', { type: 'button', disabled: !possible, onclick: () => turn(Math.max(1, page + by)) }, label);
    fill(body,
      items.length > 0 ? table(columns, items) : empty(Object.values(narrowing).some(Boolean) ? 'Nothing matches.' : whenEmpty),
      last > 1 && h('footer',
        h('span.muted', { role: 'status' }, `${number(offset + 1)}–${number(offset + items.length)} of ${number(total)}`),
        step('Previous', -1, page > 1), step('Next', 1, page < last)));
  }

  const refreshNow = () => refresh().catch((error) => signal.aborted || warn(`This page is out of date. ${error.message}`));

  function turn(to) {
    if (signal.aborted) return;
    moveTo(to);
    refreshNow();
  }

  await live(signal, refresh, 2000);
  addEventListener('changed', refreshNow, { signal });
  const header = [name && h('h2.grow', name), box, selects, tools].flat().filter(Boolean);
  return h('section.panel', header.length > 0 && h('header', header), body);
}
