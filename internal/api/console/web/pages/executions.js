import { fill, h } from '../lib/dom.js';
import { date, elapsed, number, title } from '../lib/format.js';
import { listing } from '../parts/listing.js';
import { badge, executionState, heading, link } from '../parts/widgets.js';

export const running = ['pending', 'started', 'cancelling', 'force_cancelling'];

export const statusFilter = {
  status: [['', 'Any status'], [running.join(), 'Running'], ['queued', 'Queued'], ['terminated', 'Completed'], ['failed', 'Failed'], ['cancelled', 'Cancelled']],
};

export const executionListing = (signal, deployment) => listing(signal, {
  route: '/executions', query: { deployment_id: deployment }, whenEmpty: 'Nothing has run yet.',
  filters: statusFilter,
  columns: {
    Workflow: (e) => [link('executions', e.id, title(e.workflow_id)), ' ', e.is_dry_run && h('span.tag', 'preview')],
    ...(!deployment && { Deployment: (e) => link('deployments', e.deployment_id) }),
    Status: (e) => badge(executionState(e)),
    Operations: (e) => `${number(e.finished_operations)} of ${number(e.total_operations)}`,
    Started: (e) => date(e.started_at),
    Took: elapsed,
    By: (e) => e.created_by,
  },
});

export async function executions(page, signal) {
  fill(page, heading('Executions', {}), await executionListing(signal));
}
