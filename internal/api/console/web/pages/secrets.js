import { get, parse, path, send } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { date, valueText } from '../lib/format.js';
import { session } from '../lib/session.js';
import { beside, checkbox, disclose, ownerField, textInput, visibilityChoice } from '../parts/controls.js';
import { askDelete } from '../parts/deletion.js';
import { dialog, opener, whileHere } from '../parts/dialog.js';
import { field } from '../parts/form.js';
import { listing } from '../parts/listing.js';
import { button, heading, reach, rowButton } from '../parts/widgets.js';

const routeOf = (secret) => path`/secrets/${secret.key}`;

const keeps = (secret) => session.has('manager') || secret.created_by === session.user.username;

const mayRead = (secret) => !secret.is_hidden_value || session.administers || (secret.tenant_name === session.tenant && keeps(secret));

const mayChange = (secret) => session.mayChange(secret, 'user') && (!secret.is_hidden_value || keeps(secret));

function valueField(label, required, hint) {
  const text = h('textarea.masked', { name: 'value', rows: 1, required, autocomplete: 'off', spellcheck: 'false' });
  const json = checkbox('json');
  function read() {
    if (!text.value || !json.checked) return text.value || undefined;
    try {
      return parse(text.value);
    } catch {
      // The parser's message would quote the secret.
      throw new Error('The value is not valid JSON.');
    }
  }
  return { element: [field(label, text, hint), beside(json, 'Read it as JSON, for a list, a mapping, a number or a boolean')], read };
}

const hiding = 'Hide the value from all but its creator and the tenant’s managers';

function askCreate() {
  const [key, value, hidden, visibility] = [textInput('key', { required: true }), valueField('Value', true), checkbox('hidden'), visibilityChoice()];
  dialog({
    name: 'New secret', verb: 'Create',
    content: [field('Key', key), value.element, field('Seen by', visibility), beside(hidden, hiding)],
    submit: () => send('PUT', routeOf({ key: key.value }), { value: value.read(), is_hidden_value: hidden.checked, visibility: visibility.value }),
  });
}

// askChange sends only what was changed, and never reads the value.
function askChange(secret) {
  const value = valueField('New value', false, 'Leave it empty to keep the value. The old one cannot be brought back.');
  const [hidden, visibility, owner] = [checkbox('hidden', secret.is_hidden_value), visibilityChoice(secret.visibility), ownerField(secret)];
  dialog({
    name: `Change ${secret.key}`, verb: 'Change', danger: true,
    content: [
      value.element,
      field('Seen by', visibility, 'This can be widened, but not narrowed again.'), owner.element, keeps(secret) && beside(hidden, hiding),
    ],
    submit: () => send('PATCH', routeOf(secret), {
      value: value.read(),
      creator: owner.read(),
      is_hidden_value: hidden.checked === secret.is_hidden_value ? undefined : hidden.checked,
      visibility: visibility.value === secret.visibility ? undefined : visibility.value,
    }),
  });
}

async function reveal(secret) {
  const { value } = await get(routeOf(secret), {}, whileHere());
  disclose({ name: secret.key, text: valueText(value), remark: 'The audit log records that you have read it.' });
}

function askRemove(secret) {
  const force = checkbox('force');
  askDelete(secret.key, ['Deletes the secret, whose value cannot be brought back.', secret.visibility === 'global' && ' It is global, so each tenant loses it.'],
    () => send('DELETE', routeOf(secret), undefined, { query: { force: force.checked } }), { controls: beside(force, 'Even if deployments need it') });
}

export async function secrets(page, signal) {
  fill(page, heading('Secrets', { actions: session.has('user') && button('New secret', askCreate, 'primary') }), await listing(signal, {
    route: '/secrets', query: { _sort: 'key' }, search: 'Search secrets', whenEmpty: 'No secrets yet. A blueprint reads one with get_secret.',
    columns: {
      Key: (s) => [h('b', s.key), reach(s), ' ', s.is_hidden_value && h('span.tag', 'hidden')],
      Changed: (s) => date(s.updated_at),
      Owner: (s) => s.created_by,
      Actions: (s) => [
        mayRead(s) && rowButton('Show', s.key, opener(() => reveal(s)), s),
        mayChange(s) && [rowButton('Change', s.key, () => askChange(s), s), rowButton('Delete', s.key, () => askRemove(s), s)],
      ],
    },
  }));
}
