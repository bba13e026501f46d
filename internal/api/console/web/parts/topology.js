import { fill, h, svg } from '../lib/dom.js';
import { lastPart, number, words } from '../lib/format.js';
import { byGravity, gist, gravest, instanceState, troubleOf } from '../lib/trouble.js';
import { button, tone } from './widgets.js';

const mostDots = 8;
const padding = 24;

// curve rounds the corners of a route.
function curve(points) {
  const at = ({ x, y }) => `${x} ${y}`;
  const between = (a, b) => at({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 });
  const bends = points.slice(1, -1).map((point, i) => `L${between(points[i], point)}Q${at(point)} ${between(point, points[i + 2])}`);
  return `M${at(points[0])}${bends.join('')}L${at(points.at(-1))}`;
}

// census is a dot for each instance, or for many, a bar of their states.
function census(all) {
  const instances = all.toSorted(byGravity);
  const states = [...Map.groupBy(instances, instanceState)];
  const summary = states.map(([state, of]) => `${number(of.length)} ${words(state)}`).join(', ') || 'no instances';
  const marks = instances.length <= mostDots
    ? h('span.dots', instances.map((instance) => h(`i.${tone(instanceState(instance))}`)))
    : h('span.share', states.map(([state, of]) => h(`i.${tone(state)}`, { style: { flexGrow: of.length } })));
  return [marks, h('small', { title: summary }, summary)];
}

function shortType({ name, type }) {
  const short = lastPart(type.replace(/\.(ya?ml|template)$/, '')).split('::').at(-1);
  return short === name ? '' : short;
}

const box = ({ x, y, width, height }) => ({ left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });

// topology draws a layout. onselect is given the shape of the card that is chosen.
// Until the user chooses one, that is the card in the gravest trouble.
export function topology(onselect) {
  const plane = h('div.plane');
  const view = h('div.view', plane);
  let cards = [];
  let frames = [];
  let links = [];
  let size;
  let zoom = 1;
  let zoomedByHand = false;
  let picked;
  let selected;

  function zoomTo(factor) {
    zoom = Math.min(Math.max(factor, 0.1), 2);
    plane.style.zoom = zoom;
  }
  const fitting = () => Math.min(1, (view.clientWidth - 2 * padding) / size.width, (view.clientHeight - 2 * padding) / size.height);
  const fitLegibly = () => zoomTo(Math.max(fitting(), 0.6));

  function select(card) {
    selected = card;
    for (const other of cards) other.element.setAttribute('aria-pressed', String(other === card));
    for (const { link, element } of links) element.classList.toggle('near', link.from === card.index || link.to === card.index);
    onselect(card.shape);
  }

  function newCard(shape, index) {
    const card = { shape, index, states: h('span.census'), reason: h('small.reason') };
    card.element = h('button.card', { type: 'button', style: box(shape), title: `${shape.name}\n${shape.type}`, onclick: () => pick(card) },
      h('span.name', h('b', shape.name), h('small', shortType(shape))), card.states, card.reason);
    return card;
  }

  function pick(card) {
    picked = card.shape.name;
    select(card);
  }

  // reveal scrolls the drawing, and never the page.
  function reveal({ element }) {
    const [inner, outer] = [element.getBoundingClientRect(), view.getBoundingClientRect()];
    const beyond = (low, high) => (inner[low] < outer[low] || inner[high] > outer[high] ? (inner[low] + inner[high] - outer[low] - outer[high]) / 2 : 0);
    view.scrollBy(beyond('left', 'right'), beyond('top', 'bottom'));
  }

  function draw(layout) {
    size = layout;
    cards = layout.shapes.flatMap((shape, i) => (shape.kind === 'node' ? [newCard(shape, i)] : []));
    cards.sort((a, b) => a.shape.y - b.shape.y || a.shape.x - b.shape.x);
    frames = layout.shapes.filter((shape) => shape.kind !== 'node').sort((a, b) => b.width - a.width).map((shape) => ({ shape, label: h('span') }));
    links = layout.links.map((link) => ({
      link, element: svg(`path.link.${link.contained ? 'contained' : ''}`, { d: curve(link.points), 'marker-end': 'url(#arrow)' }, svg('title', link.type)),
    }));
    Object.assign(plane.style, { width: `${layout.width}px`, height: `${layout.height}px` });
    plane.replaceChildren(
      ...frames.map(({ shape, label }) => h(`div.frame.${shape.kind}`, { style: box(shape) }, label)),
      svg('svg', { width: layout.width, height: layout.height, 'aria-hidden': 'true' },
        svg('marker', { id: 'arrow', viewBox: '0 0 8 8', refX: 8, refY: 4, markerWidth: 8, markerHeight: 8, markerUnits: 'userSpaceOnUse', orient: 'auto' },
          svg('path', { d: 'M0 0L8 4L0 8z' })),
        links.map((link) => link.element)),
      ...cards.map((card) => card.element));
    fitLegibly();
  }

  function update(instancesOf, groups) {
    for (const card of cards) {
      const instances = instancesOf(card.shape);
      card.worst = gravest(instances);
      const trouble = card.worst && troubleOf(card.worst);
      fill(card.states, census(instances));
      card.element.className = trouble ? `card troubled ${tone(trouble.state)}` : 'card';
      card.reason.title = trouble?.reason ?? '';
      fill(card.reason, trouble && gist(trouble.reason));
    }
    const worst = gravest(cards.map((card) => card.worst).filter(Boolean));
    const wanted = cards.find((card) => card.shape.name === picked) ?? cards.find((card) => worst && card.worst === worst) ?? cards[0];
    if (wanted && wanted !== selected) {
      select(wanted);
      reveal(wanted);
    }
    for (const { shape, label } of frames) {
      const count = shape.kind === 'group' && groups?.[shape.name]?.properties.current_instances;
      fill(label, { group: `${shape.name} × ${number(count || 0)}`, host: 'host' }[shape.kind]);
    }
  }

  // show chooses the card of a node.
  function show(node) {
    const card = cards.find(({ shape }) => shape.nodes.includes(node));
    if (!card) return;
    pick(card);
    reveal(card);
  }

  function zoomByHand(factor) {
    zoomedByHand = true;
    zoomTo(factor);
  }

  const zoomer = (text, label, by) => h('button', { type: 'button', 'aria-label': label, onclick: () => zoomByHand(zoom * by) }, text);
  const tools = h('div.zoom', zoomer('−', 'Zoom out', 0.8), zoomer('+', 'Zoom in', 1.25), button('Fit', () => zoomByHand(fitting())));
  const element = h('section.panel.topology', { 'aria-label': 'Topology' }, view, tools);
  new ResizeObserver(() => {
    if (!selected || zoomedByHand || !element.isConnected) return;
    fitLegibly();
    reveal(selected);
  }).observe(element);
  return { element, draw, update, show };
}
