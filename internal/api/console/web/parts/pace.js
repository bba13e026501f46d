import { h } from '../lib/dom.js';
import { number, plural } from '../lib/format.js';
import { field } from './form.js';

const count = (name, value, required = true) => h('input', { name, type: 'number', min: 0, step: 1, value, required });

export const paceText = ({ canaries, concurrency, max_failures: bound }) => [
  canaries > 0 && `${number(canaries)} ${canaries === 1 ? 'canary' : 'canaries'}, then`, `${number(concurrency)} at a time,`,
  bound < 0 ? 'whatever fails' : `with ${plural(bound, 'failure')} allowed`,
].filter(Boolean).join(' ');

// paceFields asks how fast a group is worked through, under the API's names. With no canaries it asks for none.
export function paceFields({ canaries, concurrency = 5, max_failures: bound }) {
  const first = canaries !== undefined && count('canaries', canaries);
  const batch = count('concurrency', concurrency);
  const failures = count('max_failures', bound < 0 ? '' : bound, false);
  const read = (inputs) => Object.fromEntries(inputs.map((input) => [input.name, input.value === '' ? -1 : input.valueAsNumber]));
  const inputs = [first, batch, failures].filter(Boolean);
  return {
    element: h('div.pair.pace',
      first && field('Canaries', first, 'These must succeed first.'),
      field('At a time', batch, '0 pauses it.'),
      field('Failures allowed', failures, 'One more stops it. Empty for any number.')),
    request: () => read(inputs),
    changes: () => read(inputs.filter((input) => input.value !== input.defaultValue)),
  };
}
