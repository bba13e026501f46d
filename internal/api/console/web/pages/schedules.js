import { path, send } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { date, plural, title } from '../lib/format.js';
import { session } from '../lib/session.js';
import { beside, checkbox, nameInput, textInput } from '../parts/controls.js';
import { askDelete } from '../parts/deletion.js';
import { dialog } from '../parts/dialog.js';
import { field } from '../parts/form.js';
import { listing } from '../parts/listing.js';
import { badge, button, heading, link, rowButton } from '../parts/widgets.js';
import { workflowFields } from '../parts/workflowfields.js';

const request = (method, { id, deployment_id }, body) => send(method, path`/execution-schedules/${id}`, body, { query: { deployment_id } });

const nameOf = (schedule) => `${schedule.id} of ${schedule.deployment_id}`;

function ruleText({ rrule, recurrence, count, weekdays, timezone }) {
  if (!rrule && !recurrence) return 'once';
  return [rrule ?? `every ${recurrence}`, weekdays?.length > 0 && `on ${weekdays.join(' ')}`, count > 0 && plural(count, 'time'), timezone ?? 'UTC'].filter(Boolean).join(', ');
}

// timing has the fields of a new schedule, or of one that exists. Its values are those that were changed.
function timing(present) {
  const zone = present ? (present.rule.timezone ?? 'UTC') : Intl.DateTimeFormat().resolvedOptions().timeZone;
  const since = h('input', { name: 'since', type: 'datetime-local', required: !present });
  const until = h('input', { name: 'until', type: 'datetime-local' });
  const recurrence = textInput('recurrence', { value: present?.rule.recurrence, required: Boolean(present?.rule.recurrence) });
  const stop = checkbox('stop', present?.stop_on_fail);
  const kept = present && 'Empty keeps it as it is.';
  return {
    elements: [
      h('div.pair', field('From', since, `In ${zone}.`, kept), field('Until', until, kept || 'Empty for no end.')),
      field('Every', recurrence, 'Such as 30 min, 1 day or 2 weeks.', !present && 'Empty for a single run.', present?.rule.rrule && `This replaces ${present.rule.rrule}.`),
      beside(stop, 'Disable it if a run fails'),
    ],
    values: () => ({
      since: since.value || undefined,
      until: until.value || undefined,
      recurrence: recurrence.value === recurrence.defaultValue ? undefined : recurrence.value,
      stop_on_fail: stop.checked === stop.defaultChecked ? undefined : stop.checked,
      ...(!present && { timezone: zone, count: recurrence.value ? undefined : 1 }),
    }),
  };
}

function askCreate() {
  const [deployment, suggestions] = nameInput('deployment', '/deployments');
  const [name, workflow, times] = [textInput('id', { placeholder: 'the workflow’s' }), workflowFields('check_status'), timing()];
  deployment.addEventListener('change', () => workflow.load(deployment.value));
  dialog({
    name: 'New schedule', verb: 'Create',
    content: [field('Deployment', deployment), suggestions, times.elements, field('Name', name), workflow.element],
    async submit() {
      const run = workflow.request();
      await request('PUT', { id: name.value || run.workflow_id, deployment_id: deployment.value }, { ...run, ...times.values() });
    },
  });
}

function askChange(schedule) {
  const times = timing(schedule);
  dialog({ name: `Change ${nameOf(schedule)}`, verb: 'Change', content: times.elements, submit: () => request('PATCH', schedule, times.values()) });
}

function askSwitch(schedule, enabled) {
  const verb = enabled ? 'Enable' : 'Disable';
  dialog({
    name: `${verb} ${nameOf(schedule)}`, verb, submit: () => request('PATCH', schedule, { enabled }),
    content: h('p', enabled ? `It runs ${schedule.workflow_id} again from its next time on. Missed runs are not made up.` : 'It starts no run until it is enabled again.'),
  });
}

function actions(s) {
  const { id, deployment_id, workflow_id, rule, stop_on_fail } = s;
  const read = { id, deployment_id, workflow_id, rule, stop_on_fail };
  return [
    rowButton(s.enabled ? 'Disable' : 'Enable', nameOf(s), () => askSwitch(read, !s.enabled), read),
    rowButton('Change', nameOf(s), () => askChange(read), read),
    rowButton('Delete', nameOf(s), () => askDelete(nameOf(read), 'Deletes the schedule. Its executions are kept.', () => request('DELETE', read))),
  ];
}

export const nextRun = (s) => (s.enabled ? date(s.next_occurrence) || h('span.muted', 'no run is left') : badge('disabled'));

export const lastRun = (s) => [
  s.latest_execution && link('executions', s.latest_execution, badge(s.latest_execution_status)),
  s.last_skipped && h('small.line', `Skipped: ${s.last_skipped}`),
];

export async function schedules(page, signal) {
  const operates = session.has('operations');
  fill(page, heading('Schedules', { actions: operates && button('New schedule', askCreate, 'primary') }), await listing(signal, {
    route: '/execution-schedules', search: 'Search schedules', whenEmpty: 'No schedules yet. One runs a workflow later, or again and again.',
    columns: {
      Name: (s) => h('b', s.id),
      Deployment: (s) => link('deployments', s.deployment_id),
      Runs: (s) => [title(s.workflow_id), h('small.line', ruleText(s.rule))],
      Next: nextRun,
      'Last run': lastRun,
      ...(operates && { Actions: actions }),
    },
  }));
}
