import { h, svg } from '../lib/dom.js';
import { clock } from '../lib/format.js';
import { isSilent, silenceText } from '../lib/trouble.js';

const [width, height] = [300, 90];
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

// Steps of the golden angle keep any number of hues apart.
const ink = (i) => ({ color: `light-dark(oklch(0.52 0.16 ${265 + 137.5 * i}), oklch(0.76 0.13 ${265 + 137.5 * i}))` });

function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * [1, 2, 4, 6, 8, 10].find((step) => step * unit >= value);
}

// silence tells of the agents whose plots have stopped.
export const silence = (agents) => agents.some(isSilent)
  && h('div.problem.silence', agents.filter(isSilent).map((agent) => h('p', h('code', agent.host_id), ` is silent. ${silenceText(agent)}`)));

export const legend = (instances) => h('div.legend', instances.map((id, i) => h('code', { style: ink(i) }, id)));

// plot draws one metric, with a line for each of instances that reports it. The last
// value of a host whose agent does not answer is not given as a present one.
export function plot(name, series, instances, agents) {
  const agentOf = (s) => agents.find((agent) => agent.host_id === s.host_id);
  const answers = (s) => agentOf(s).state === 'started';
  const silent = series.map(agentOf).filter(isSilent).length;
  const points = series.flatMap((s) => s.points);
  const range = (of) => points.reduce(([low, high], point) => [Math.min(low, of(point)), Math.max(high, of(point))], [Infinity, -Infinity]);
  const [first, last] = range((point) => Date.parse(point.time));
  const [least, most] = range((point) => point.value);
  const low = Math.min(least, 0);
  const high = most > 0 ? roundUp(most) : Number(low === 0);
  const at = (point) => `${(width * (Date.parse(point.time) - first)) / (last - first || 1)},${height * (1 - (point.value - low) / (high - low))}`;
  const latest = series.filter(answers).map((s) => s.value);
  const now = [...new Set([Math.min(...latest), Math.max(...latest)].map(compact.format))].join(' – ');
  return h('figure.plot',
    h('figcaption', h('code.grow', name), silent > 0 && h('span.badge.bad', silent < series.length && `${silent} `, 'silent'), latest.length > 0 && h('b', now)),
    h('div.scale', h('small', compact.format(high)), h('small', compact.format(low))),
    svg('svg', { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: 'none', role: 'img', 'aria-label': `${name}, from ${least} to ${most}` },
      series.map((s) => svg(`polyline.${answers(s) ? '' : 'stale'}`, { style: ink(instances.indexOf(s.node_instance_id)), points: [s.points[0], ...s.points].map(at).join(' ') }, svg('title', s.node_instance_id)))),
    h('div.times', h('small', clock(first)), h('small', clock(last))));
}
