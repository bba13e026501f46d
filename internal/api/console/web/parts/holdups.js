import { h } from '../lib/dom.js';
import { number, plural, some } from '../lib/format.js';
import { badge, panel, table } from './widgets.js';

const mostShown = 6;
const urgency = ['failed', 'retrying', 'waiting'];

const behind = (line) => h('code.muted', some(line.behind.slice(0, 2), line.count));

// holdups tells what waits and why: the operations that are stuck, or that others stand behind.
export function holdups(tasks, { ready, blocked, items }, { running, resumable }) {
  const lines = new Map(items.map((item) => [item.task_number, item]));
  const stuck = urgency.flatMap((state) => tasks.list.filter((task) => task.state === state));
  const others = items
    .map((item) => (item.begun ? tasks.byNumber.get(item.task_number) : { number: item.task_number, name: item.name, state: 'ready', why: '' }))
    .filter((task) => task && task.state !== 'succeeded' && !urgency.includes(task.state));
  const causes = [...stuck, ...others];
  if (causes.length + ready === 0) return null;
  const summary = [
    ...[...Map.groupBy(stuck, (task) => task.state)].map(([state, of]) => `${number(of.length)} ${state}`),
    ready > 0 && `${number(ready)} ${(running && 'ready for a worker') || (resumable ? 'ready for a resume' : 'not begun')}`,
    blocked > 0 && `${plural(blocked, 'operation')} behind others`,
  ];
  const element = panel(running || resumable ? 'What waits' : 'What was left', h('small.grow', summary.filter(Boolean).join(' · ')), causes.length > 0 && table({
    Operation: (task) => h('code', task.name),
    Why: (task) => [badge(task.state), ' ', task.why],
    ...(lines.size > 0 && { 'Holds up': (task) => lines.has(task.number) && behind(lines.get(task.number)) }),
  }, causes.slice(0, mostShown)), causes.length > mostShown && h('footer.muted', `and ${number(causes.length - mostShown)} more`));
  element.classList.add('holdups');
  return element;
}
