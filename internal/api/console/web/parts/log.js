import { fill, h } from '../lib/dom.js';
import { clock, number } from '../lib/format.js';
import { subject } from '../lib/tasks.js';
import { coloured, plainText } from '../lib/terminal.js';
import { rows } from './rows.js';
import { subjectLabel } from './subject.js';
import { panel, searchBox, toggle } from './widgets.js';

const mostLines = 200_000;

function toneOf({ level, event_type: type = '' }) {
  if (level === 'error' || type.endsWith('_failed')) return 'bad';
  if (level === 'warning' || type === 'task_rescheduled') return 'warn';
  return level ? '' : 'idle';
}

const inColour = (written) => coloured(written).map(({ text, tone }) => (tone ? h(`span.${tone}`, text) : text));

// log keeps an execution's latest events, and shows those that match a filter.
export function log() {
  const count = h('small.grow');
  const whole = h('pre.whole');
  const filter = searchBox('Filter the log', draw);
  const box = rows({
    label: 'Log', follow: true, onselect: (line) => fill(whole, line.subject && h('span.muted', line.subject, '\n'), inColour(line.written)),
    render: (line) => [
      h('small', clock(line.time)), h('code.subject', subjectLabel(line.subject)), h(`code.grow.message.${line.tone}`, inColour(line.written.slice(0, 1000))),
    ],
  });
  let lines = [];
  let dropped = 0;
  let onlyOutput = false;

  function draw() {
    const text = filter.value.toLowerCase();
    const matching = lines.filter((line) => (line.output || !onlyOutput) && (!text || `${line.subject} ${line.message}`.toLowerCase().includes(text)));
    box.show(matching);
    fill(count, `${number(matching.length)} of ${number(lines.length)} lines`, dropped > 0 && `, without the first ${number(dropped)}`);
  }

  const only = toggle('Output only', (on) => {
    onlyOutput = on;
    draw();
  });
  const element = panel('Log', [count, only, filter], box.element, whole);
  element.classList.add('log');
  return {
    element,
    draw,
    add(event) {
      const written = event.message;
      lines.push({ time: event.timestamp, subject: subject(event), written, message: plainText(written), tone: toneOf(event), output: Boolean(event.level) });
      if (lines.length > mostLines) [lines, dropped] = [lines.slice(mostLines / 10), dropped + mostLines / 10];
    },
    narrow(text) {
      filter.value = text;
      draw();
    },
  };
}
