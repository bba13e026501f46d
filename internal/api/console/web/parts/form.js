import { h } from '../lib/dom.js';
import { valueText, words } from '../lib/format.js';

export const field = (label, control, ...hints) =>
  h('label.field', h('span', {}, label), control, hints.filter(Boolean).map((hint) => h('small', hint)));

export const choice = (attributes, options, chosen) =>
  h('select', attributes, options.map((option) => h('option', { value: option, selected: option === chosen }, option)));

export const idInput = (value = '') => h('input', { name: 'id', required: true, value, autocomplete: 'off', spellcheck: 'false' });

// edited tells a dialog of a change that no control has announced.
export const edited = (element) => element.dispatchEvent(new Event('input', { bubbles: true }));

function between({ min, max }) {
  if (min == null) return `at most ${max}`;
  return max == null ? `at least ${min}` : `from ${min} to ${max}`;
}

const oneOf = (allowed) => `one of ${allowed.map(valueText).join(', ')}`;
const matching = (pattern) => `matching ${pattern}`;

// wordings has the constraints of both Cloudify and Heat.
const wordings = {
  equal: (n) => `equal to ${valueText(n)}`,
  greater_than: (n) => `more than ${n}`,
  less_than: (n) => `less than ${n}`,
  greater_or_equal: (min) => between({ min }),
  less_or_equal: (max) => between({ max }),
  in_range: ([min, max]) => between({ min, max }),
  range: between,
  length: (bound) => `length ${typeof bound === 'object' ? between(bound) : bound}`,
  min_length: (min) => `length ${between({ min })}`,
  max_length: (max) => `length ${between({ max })}`,
  modulo: ({ step, offset }) => `${Number(offset) ? `${offset} more than ` : ''}a multiple of ${step}`,
  valid_values: oneOf,
  allowed_values: oneOf,
  pattern: matching,
  allowed_pattern: matching,
  custom_constraint: (name) => `a valid ${words(name).replaceAll('.', ' ')}`,
};

// constraintText words what a declared input must be. The author's explanation follows each rule.
export const constraintText = (declared) => (declared.constraints ?? []).map(({ description, error_message: message, ...rules }) => {
  const worded = Object.entries(rules).map(([rule, bound]) => wordings[rule]?.(bound) ?? `${words(rule)} ${JSON.stringify(bound)}`);
  return [worded.join(', '), (description ?? message)?.toString().trim()].filter(Boolean).join(': ');
}).join(' · ');
