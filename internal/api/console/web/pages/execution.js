import { get, path, send, url } from '../lib/api.js';
import { fill, h, throttled } from '../lib/dom.js';
import { date, elapsed, number, title, words } from '../lib/format.js';
import { live, patience } from '../lib/live.js';
import { session } from '../lib/session.js';
import { Tasks } from '../lib/tasks.js';
import { plainText } from '../lib/terminal.js';
import { dialog } from '../parts/dialog.js';
import { holdups } from '../parts/holdups.js';
import { log } from '../parts/log.js';
import { timeline } from '../parts/timeline.js';
import { badge, button, executionState, heading, link, progress, toggle } from '../parts/widgets.js';
import { askResume } from '../parts/workflows.js';

const ended = ({ status }) => ['terminated', 'failed', 'cancelled'].includes(status);
const nothingHeld = { ready: 0, blocked: 0, items: [] };

export async function execution(page, signal, id) {
  const route = path`/executions/${id}`;
  const [head, waits] = [h('div.stack'), h('div')];
  const tasks = new Tasks();
  const lines = log();
  const chart = timeline(tasks, (task) => lines.narrow(task.name));
  const redraw = throttled(draw, 150);
  let current = await get(route, {}, signal);
  let held = nothingHeld;
  let heldAt;
  let seen = 0;
  let latestTime = 0;
  let stream;
  // abreastAt is when the stream last brought an event, or had brought them all.
  let [abreastAt, followedAt] = [performance.now()];

  function steered(fresh) {
    current = fresh;
    follow();
  }

  function askCancel() {
    let force = current.status === 'cancelling';
    dialog({
      name: `Cancel ${words(current.workflow_id)} of ${current.deployment_id}`, verb: 'Cancel it', danger: true,
      submit: async () => steered(await send('POST', route, { action: force ? 'force-cancel' : 'cancel' })),
      content: [h('p', 'No more operations start. It can be resumed later.'), toggle('Stop the running operations too', (on) => (force = on), force)],
    });
  }

  function draw() {
    if (signal.aborted) return;
    const { resumable } = current;
    fill(head, heading([title(current.workflow_id), ' ', link('deployments', current.deployment_id)], {
      status: [badge(executionState(current)), current.is_dry_run && h('span.tag', 'preview')],
      facts: [
        [!ended(current) && progress(current), ` ${number(current.finished_operations)} of ${number(current.total_operations)} operations`],
        elapsed(current), `${date(current.created_at)} by ${current.created_by}`,
      ],
      actions: session.has('operations') && [!ended(current) && button('Cancel', askCancel), resumable && button('Resume', () => askResume(current, steered), 'primary')],
    }), current.error && h('div.problem', plainText(current.error)));
    fill(waits, current.status !== 'terminated' && holdups(tasks, held, { running: !ended(current), resumable }));
    // The daemon's clock may be ahead of the browser's.
    chart.show(tasks.list[0]?.start ?? 0, tasks.list.length === 0 ? 0 : Math.max(latestTime, ended(current) ? 0 : Date.now()));
    lines.draw();
  }

  function follow() {
    stream?.close();
    if (signal.aborted) return;
    followedAt = performance.now();
    stream = new EventSource(url(`${route}/stream`, { _offset: seen }));
    const on = (name, take) => stream.addEventListener(name, ({ data }) => {
      take(JSON.parse(data));
      redraw();
    });
    on('event', (event) => {
      seen++;
      abreastAt = performance.now();
      latestTime = Date.parse(event.timestamp);
      tasks.add(event);
      lines.add(event);
    });
    on('execution', (fresh) => (current = fresh));
    on('end', () => stream.close());
  }

  signal.addEventListener('abort', () => stream?.close());
  fill(page, head, waits, chart.element, lines.element);
  draw();
  follow();
  await live(signal, async () => {
    const polled = await get(route, {}, signal);
    if (seen >= polled.event_count) abreastAt = performance.now();
    // A proxy may hold a stream back, or drop it, and tell neither end.
    const stalled = performance.now() - abreastAt > patience;
    if (stalled || stream.readyState !== EventSource.OPEN) current = polled;
    // Someone else may resume it or run another, and a browser gives a stream up once it is refused.
    const lost = stream.readyState === EventSource.CLOSED && (!ended(current) || seen < current.event_count);
    if (lost || (stalled && performance.now() - followedAt > patience)) follow();
    const basis = `${current.status} ${current.event_count} ${current.resumable}`;
    if (basis !== heldAt) held = current.status === 'terminated' ? nothingHeld : await get(`${route}/holdups`, {}, signal);
    if (basis !== heldAt || !ended(current)) redraw();
    heldAt = basis;
    if (stalled) throw new Error('The events of its log and its timeline do not arrive.');
  });
}
