import { h } from '../lib/dom.js';
import { field } from './form.js';

const count = (name, value, min, required = true) => h('input', { name, type: 'number', min, step: 1, value, required });

// paceFields asks how fast a group is worked through, under the API's names. With no canaries it asks for none.
export function paceFields({ canaries, concurrency, max_failures: bound }) {
  const first = canaries !== undefined && count('canaries', canaries, 0);
  const batch = count('concurrency', concurrency || 5, 1);
  const failures = count('max_failures', bound < 0 ? '' : bound, 0, false);
  return {
    element: h('div.pair.pace',
      first && field('Canaries', first, 'These must succeed first.'),
      field('At a time', batch),
      field('Failures allowed', failures, 'One more stops it. Empty for any number.')),
    request: () => ({
      ...(first && { canaries: first.valueAsNumber }),
      concurrency: batch.valueAsNumber,
      max_failures: failures.value === '' ? -1 : failures.valueAsNumber,
    }),
  };
}
