// Elements are made here alone. A string child always becomes a text node.

const shown = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function build(create, selector, attributes, children) {
  const [tag, ...classes] = selector.split('.');
  const element = create(tag);
  element.classList.add(...classes.filter(Boolean));
  if (attributes?.constructor !== Object) [attributes, children] = [{}, [attributes, ...children]];
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value == null) continue;
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (name === 'style') Object.assign(element.style, value);
    else element.setAttribute(name, value === true ? '' : value);
  }
  for (const child of shown(children)) element.append(child);
  return element;
}

// h('a.quiet', {href}, 'text') makes an element. The attributes may be left out.
export const h = (selector, attributes, ...children) => build((tag) => document.createElement(tag), selector, attributes, children);

export const svg = (selector, attributes, ...children) =>
  build((tag) => document.createElementNS('http://www.w3.org/2000/svg', tag), selector, attributes, children);

const focusable = 'a, button, input, select, summary';
const identity = (element) => element.getAttribute('href') ?? element.dataset.key ?? element.textContent;

const sameShell = (a, b) => a instanceof Element && !a.matches(focusable) && a.cloneNode().isEqualNode(b.cloneNode());

function patch(parent, fresh) {
  const old = [...parent.childNodes];
  fresh.forEach((node, i) => {
    if (!old[i]) parent.append(node);
    else if (old[i].isEqualNode(node)) return;
    else if (sameShell(old[i], node)) patch(old[i], [...node.childNodes]);
    else old[i].replaceWith(node);
  });
  for (const node of old.slice(fresh.length)) node.remove();
}

// fill makes an element's children look like the given ones. What is unchanged
// stays, so that a refresh spoils no click, selection or focus. A handler must
// therefore not depend on what is not shown.
export function fill(parent, ...children) {
  const active = document.activeElement;
  const within = parent.contains(active);
  patch(parent, [...h('div', {}, children).childNodes]);
  if (!within || active.isConnected) return;
  [...parent.querySelectorAll(focusable)].find((element) => identity(element) === identity(active))?.focus({ preventScroll: true });
}

// throttled returns a function that has work done soon, once for many calls.
export function throttled(work, milliseconds) {
  let timer;
  return () => {
    timer ??= setTimeout(() => {
      timer = undefined;
      work();
    }, milliseconds);
  };
}
