import { fill, h } from '../lib/dom.js';

const rowHeight = 26;
const margin = 8;
let lists = 0;

// rows is a list box of any length: only the rows in view are in the page.
// With follow, it stays at its end as it grows, unless it was scrolled away.
export function rows({ label, render, onselect, key = (item) => item, follow = false }) {
  const id = `rows-${lists++}`;
  const content = h('div');
  const element = h('div.rows', { role: 'listbox', tabindex: 0, 'aria-label': label, onscroll, onkeydown, onclick }, content);
  let items = [];
  let selected = -1;
  let selectedKey;
  let atEnd = follow;

  function draw() {
    content.style.height = `${items.length * rowHeight}px`;
    if (atEnd) element.scrollTop = element.scrollHeight;
    const first = Math.max(0, Math.floor(element.scrollTop / rowHeight) - margin);
    const count = Math.ceil(element.clientHeight / rowHeight) + 2 * margin;
    fill(content, items.slice(first, first + count).map((item, offset) => {
      const i = first + offset;
      return h('div.row', {
        id: `${id}-${i}`, role: 'option', style: { top: `${i * rowHeight}px` },
        'aria-selected': String(i === selected), 'aria-posinset': i + 1, 'aria-setsize': items.length,
      }, render(item));
    }));
    element.setAttribute('aria-activedescendant', selected < 0 ? '' : `${id}-${selected}`);
  }

  function select(i) {
    if (items.length === 0) return;
    selected = Math.min(Math.max(i, 0), items.length - 1);
    selectedKey = key(items[selected]);
    const top = selected * rowHeight;
    element.scrollTop = Math.min(Math.max(element.scrollTop, top + rowHeight - element.clientHeight), top);
    onscroll();
    onselect(items[selected]);
  }

  function onscroll() {
    atEnd = follow && element.scrollTop + element.clientHeight >= element.scrollHeight - rowHeight / 2;
    draw();
  }

  function onkeydown(event) {
    const page = Math.floor(element.clientHeight / rowHeight);
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -Infinity, End: Infinity }[event.key];
    if (!step) return;
    event.preventDefault();
    select(selected < 0 && Number.isFinite(step) ? Math.ceil(element.scrollTop / rowHeight) : selected + step);
  }

  function onclick(event) {
    const i = Math.floor((event.clientY - content.getBoundingClientRect().top) / rowHeight);
    if (i < items.length) select(i);
  }

  new ResizeObserver(() => requestAnimationFrame(draw)).observe(element);
  return {
    element,
    show(fresh) {
      items = fresh;
      selected = selectedKey === undefined ? -1 : items.findIndex((item) => key(item) === selectedKey);
      draw();
    },
  };
}
