import { lastPart, number } from './format.js';
import { plainText } from './terminal.js';

// subject names an event's instance and operation as the command line does.
export function subject(event) {
  const operation = lastPart(event.operation ?? '');
  if (event.target_id) return `${event.source_id}->${event.target_id}|${operation}`;
  return [event.node_instance_id, operation].filter(Boolean).join('.');
}

// The members of a template's group are nodes of their own, with a number in their path.
const kindOf = (event) => `${event.node_name?.replace(/\/\d+(?=\/|$)/g, '/*')}${event.target_id ? '|' : '.'}${lastPart(event.operation)}`;

const states = { task_started: 'running', task_waiting: 'waiting', task_rescheduled: 'retrying', task_succeeded: 'succeeded', task_failed: 'failed' };
const gravity = ['failed', 'retrying', 'waiting', 'running', 'stopped', 'ignored', 'succeeded'];
const ends = ['workflow_succeeded', 'workflow_failed', 'workflow_cancelled'];

// Tasks is what an execution's events tell of its operations. Each has spans of
// time, in which it ran, waited or paused before a retry.
export class Tasks {
  list = [];
  byNumber = new Map();
  // pauses are the spans in which the execution did not run.
  pauses = [];
  #lastEnded;
  #lastHeard;

  add(event) {
    const time = Date.parse(event.timestamp);
    if (ends.includes(event.event_type)) this.#stopAll(time);
    if (event.event_type === 'workflow_started' && this.list.length > 0) {
      // A manager that was killed told of no end, so its last event stands for that.
      this.#stopAll(this.#lastHeard);
      this.pauses.push({ start: this.#lastHeard, end: time });
    }
    this.#lastHeard = time;
    let state = states[event.event_type];
    if (!state || !event.task_number) return;
    if (state === 'failed' && event.message.endsWith('[ignored]')) state = 'ignored';
    let task = this.byNumber.get(event.task_number);
    if (!task) {
      task = { number: event.task_number, name: subject(event), kind: kindOf(event), start: time, spans: [] };
      this.byNumber.set(task.number, task);
      this.list.push(task);
    }
    const [, implementation = '', why = ''] = plainText(event.message).match(/^Task \w+ '(.*?)'(?: ->)? ?(.*)$/s) ?? [];
    Object.assign(task, { state, implementation, why, after: event.after_task, end: undefined });
    if (task.spans.length > 0) task.spans.at(-1).end ??= time;
    if (['running', 'waiting', 'retrying'].includes(state)) {
      task.spans.push({ state, start: time });
    } else {
      task.end = time;
      if (task.spans.at(-1)?.state === 'running') task.spans.at(-1).outcome = state;
      this.#lastEnded = task;
    }
  }

  #stopAll(time) {
    for (const task of this.list.filter((t) => t.end === undefined)) {
      Object.assign(task, { state: 'stopped', end: time });
      task.spans.at(-1).end = time;
    }
  }

  // criticalPath leads up to the last operation, through the one that each had to
  // wait for longest. While some still run, it leads to the oldest of those.
  criticalPath() {
    const path = new Set();
    let task = this.list.find((t) => t.end === undefined || t.state === 'stopped') ?? this.#lastEnded;
    for (; task && !path.has(task); task = this.byNumber.get(task.after)) path.add(task);
    return new Set([...path].reverse());
  }
}

// covered is the time in which any of some tasks was under way.
function covered(members, state) {
  const spans = [];
  for (const { start, end } of members.flatMap((task) => task.spans).sort((a, b) => a.start - b.start)) {
    const last = spans.at(-1);
    if (!last || last.end < start) spans.push({ state, outcome: state, start, end });
    else last.end &&= end && Math.max(last.end, end);
  }
  return spans;
}

// bundles stands one task in for each operation of each node, in the gravest of its instances' states.
export const bundles = (tasks) => [...Map.groupBy(tasks, (task) => task.kind)].map(([kind, members]) => {
  const state = gravity.find((s) => members.some((task) => task.state === s));
  return { name: `${kind} × ${number(members.length)}`, kind, members, state, spans: covered(members, state) };
});
