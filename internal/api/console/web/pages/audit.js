import { get, send } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { moment } from '../lib/format.js';
import { session } from '../lib/session.js';
import { dialog } from '../parts/dialog.js';
import { field } from '../parts/form.js';
import { listing } from '../parts/listing.js';
import { button, heading } from '../parts/widgets.js';

function outcome({ status }) {
  if (status === 0) return h('span.badge.idle', 'not known');
  if (status < 400) return h('span.badge.good', 'done');
  return status < 500 ? h('span.badge.warn', `refused, ${status}`) : h('span.badge.bad', `failed, ${status}`);
}

function askTruncate() {
  const day = h('input', { name: 'before', type: 'date', required: true });
  dialog({
    name: 'Delete old entries', verb: 'Delete', danger: true, everywhere: true,
    content: [h('p', 'Deletes the entries of every tenant that were made before a day. They cannot be brought back.'), field('Before', day)],
    submit: () => send('DELETE', '/audit', undefined, { query: { before: new Date(`${day.value}T00:00`).toISOString() } }),
  });
}

// The log is indexed by whole names. The text itself is among them, for a user who is gone.
async function byUsers(text, signal) {
  const { items } = await get('/users', { _mentions: text, _include: 'username', _size: 100 }, signal);
  return { creator_name: [...new Set([text, ...items.map((user) => user.username)])] };
}

export async function audit(page, signal) {
  const tenants = [['', 'Every tenant'], ...session.tenants.map((name) => [name, name])];
  fill(page, heading('Audit log', { actions: button('Delete old entries', askTruncate) }), await listing(signal, {
    route: '/audit', search: 'Search by user', searchBy: byUsers, filters: { tenant_name: tenants }, whenEmpty: 'The log is empty.',
    columns: {
      Time: (e) => moment(e.created_at),
      User: (e) => e.creator_name,
      Tenant: (e) => e.tenant_name,
      Request: (e) => [h('code', `${e.operation} ${e.ref_object}`), e.detail && h('small.line', e.detail)],
      Outcome: outcome,
      From: (e) => [e.address, e.token_id && h('small.line', `token ${e.token_id}`)],
    },
  }));
}
