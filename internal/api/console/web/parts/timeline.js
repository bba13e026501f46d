import { fill, h } from '../lib/dom.js';
import { duration, plural } from '../lib/format.js';
import { bundles } from '../lib/tasks.js';
import { rows } from './rows.js';
import { subjectLabel } from './subject.js';
import { badge, panel, searchBox, toggle, tone } from './widgets.js';

const steps = [1, 2, 5, 10, 20, 50, 100, 200, 500, ...[1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 10800, 21600, 86400].map((s) => s * 1000)];
const mostSpans = 60;
const tickWidth = 90;
// Past this many operations, a row for each no longer shows the run's shape.
const mostSingles = 200;

// timeline draws each operation as a bar. onselect is given the chosen task.
export function timeline(tasks, onselect) {
  const axis = h('div.track');
  const summary = h('small.grow');
  const detail = h('footer.muted', 'Choose an operation to see its log, and what it waited for.');
  const filter = searchBox('Filter by name or state', draw);
  const box = rows({ label: 'Operations', render, follow: true, onselect: select, key: (task) => task.number ?? task.kind });
  let [from, now] = [0, 1];
  let critical = new Set();
  let onlyCritical = false;
  let bundled;
  let chosen;

  const percent = (milliseconds) => `${((100 * milliseconds) / (now - from)).toFixed(2)}%`;
  const extent = (span) => (span.end ?? now) - span.start;
  const length = ({ spans }) => spans.reduce((sum, span) => sum + extent(span), 0);
  const place = (span) => ({ style: { left: percent(span.start - from), width: percent(extent(span)) } });

  function render(task) {
    const bar = (span) => h(`i.${tone(span.outcome ?? (span.state === 'running' && span.end ? 'stopped' : span.state))}`, place(span));
    const mark = (task.members ?? [task]).some((t) => critical.has(t)) ? 'critical' : '';
    return [
      h(`code.label.${mark}`, { title: task.name }, subjectLabel(task.name)),
      h(`div.track.${mark}`, tasks.pauses.slice(-mostSpans).map((pause) => h('s', place(pause))), task.spans.slice(-mostSpans).map(bar)),
      h('span.end', task.state !== 'succeeded' && badge(task.state), h('small', duration(length(task)))),
    ];
  }

  function select(task) {
    chosen = task;
    draw();
    if (!task.members) onselect(task);
  }

  function explain(task) {
    if (task.members) {
      const members = tasks.list.filter((t) => t.kind === task.kind);
      const slowest = members.reduce((a, b) => (length(b) > length(a) ? b : a));
      return h('p', h('code', task.kind), ` has begun on ${plural(members.length, 'instance')}. The slowest is `, h('code', slowest.name), `, with ${duration(length(slowest))}.`);
    }
    const before = tasks.byNumber.get(task.after);
    const queued = before ? task.start - before.end : 0;
    return h('p', h('code', task.name), ` ${task.state} ${task.why}`.trimEnd(), '. ',
      task.implementation && ['It calls ', h('code', task.implementation), '. '],
      before ? ['It had to wait for ', h('code', before.name), queued > 100 && `, and ${duration(queued)} more to be started`, '.'] : 'It follows no other operation.');
  }

  function draw() {
    const text = filter.value.toLowerCase();
    critical = tasks.criticalPath();
    const matching = (onlyCritical ? [...critical] : tasks.list).filter((t) => !text || `${t.name} ${t.kind} ${t.state}`.toLowerCase().includes(text));
    byNode.control.checked = bundled ?? matching.length > mostSingles;
    box.show(byNode.control.checked ? bundles(matching) : matching);
    const least = (now - from) / Math.max(1, Math.floor(axis.clientWidth / tickWidth));
    const step = steps.find((s) => s >= least) ?? least;
    fill(axis, Array.from({ length: Math.ceil((now - from) / step) }, (_, i) => h('small', { style: { left: percent(i * step) } }, i ? duration(i * step) : '0')));
    const total = [...critical].reduce((sum, task) => sum + length(task), 0);
    fill(summary,
      critical.size > 0 && [h('span.critical'), `Critical path: ${plural(critical.size, 'operation')}, ${duration(Math.min(total, now - from))}`],
      tasks.pauses.length > 0 && ` · paused for ${duration(length({ spans: tasks.pauses }))}`);
    if (chosen) fill(detail, explain(chosen));
  }

  const only = toggle('Critical path only', (on) => {
    onlyCritical = on;
    draw();
  });
  const byNode = toggle('By node', (on) => {
    bundled = on;
    draw();
  });
  const element = panel('Timeline', [summary, only, byNode, filter], h('div.axis', h('span.label'), axis, h('span.end')), box.element, detail);
  element.classList.add('timeline');
  new ResizeObserver(() => requestAnimationFrame(draw)).observe(axis);
  return {
    element,
    show(start, end) {
      [from, now] = [start, Math.max(end, start + 1)];
      draw();
    },
  };
}
