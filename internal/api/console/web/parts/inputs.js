import { h } from '../lib/dom.js';
import { valueText } from '../lib/format.js';
import { entryFor } from './entries.js';
import { constraintText, edited } from './form.js';
import { button } from './widgets.js';

const redacted = '<redacted>';
let fieldCount = 0;

const typeWords = { comma_delimited_list: 'list, with commas', list: 'list, in JSON or YAML', dict: 'mapping, in JSON or YAML', json: 'JSON' };

// With no type, text is read as the default's type, if it can be.
function typeText({ type, default: fallback, hidden }) {
  if (type) return typeWords[type] ?? type;
  if (fallback == null || hidden || typeof fallback === 'string') return 'text, unless JSON is ticked';
  return typeof fallback === 'object' ? typeWords[Array.isArray(fallback) ? 'list' : 'dict'] : typeof fallback;
}

// declaredField never holds a value whose secrets were left out. It has to be replaced whole, or stay.
function declaredField(name, declared, was, required) {
  const withheld = was != null && (declared.hidden || JSON.stringify(was).includes(redacted));
  const entry = entryFor(name, declared, withheld ? undefined : was);
  const initial = JSON.stringify(entry.draft);
  const id = `input-${fieldCount++}`;
  const kept = withheld && h('div.kept', h('code.grow', declared.hidden ? 'A hidden value' : valueText(was)), button('Replace', () => replace(true)));
  const note = h('small.grow');
  const keep = withheld && button('Keep the present value', () => replace(false), 'link');
  let replacing = !withheld;
  let needed = required;

  function lay() {
    entry.element.hidden = !replacing;
    entry.element.required = needed && replacing;
    note.textContent = [needed && 'required', entry.listsOptions ? '' : typeText(declared)].filter(Boolean).join(', ');
    if (entry.tool) entry.tool.hidden = !replacing;
    if (withheld) [kept.hidden, keep.hidden] = [replacing, !replacing];
  }

  function replace(on) {
    replacing = on;
    lay();
    (on ? entry.element : kept.lastChild).focus();
    edited(kept);
  }

  entry.element.id = id;
  entry.element.setAttribute('aria-labelledby', `${id}-label`);
  lay();
  const explained = entry.listsOptions ? declared.constraints?.filter((c) => !c.valid_values && !c.allowed_values) : declared.constraints;
  return {
    name, required,
    element: h('div.field',
      h('div.caption', h('label', { id: `${id}-label`, for: id }, declared.display_label || name), note, keep, entry.tool),
      kept, entry.element, [declared.description, constraintText({ constraints: explained })].map((hint) => hint && h('small', hint))),
    read: entry.read,
    changed: () => (withheld ? replacing : JSON.stringify(entry.draft) !== initial),
    draft: () => entry.draft,
    restore(draft) {
      [entry.draft, replacing] = [draft, true];
      lay();
    },
    demand(on) {
      needed = required && on;
      lay();
    },
  };
}

function arrange(fields, groups) {
  const byName = new Map(fields.map((f) => [f.name, f]));
  const grouped = new Set(groups.flatMap((group) => group.inputs ?? []));
  const rest = fields.filter((f) => !grouped.has(f.name)).sort((a, b) => b.required - a.required);
  const section = (label, description, members) => members.length > 0
    && h('fieldset', label && h('legend', label), description && h('p.muted', description), members.map((f) => f.element));
  return [
    ...groups.map(({ label, description, inputs }) => section(label, description, (inputs ?? []).map((name) => byName.get(name)))),
    section(groups.length > 0 && 'Others', '', rest),
  ];
}

// declaredForm has a field for each declared input or parameter, which starts with its present value.
// With mixed it is for several deployments, whose values differ, and an empty field changes nothing.
export function declaredForm(declarations, { present = {}, groups, mixed = false } = {}) {
  const fields = Object.entries(declarations ?? {}).map(([name, declared]) => {
    const required = !mixed && !('default' in declared) && declared.required !== false;
    const shown = mixed ? { ...declared, default: undefined } : declared;
    return declaredField(name, shown, Object.hasOwn(present, name) ? present[name] : undefined, required);
  });
  const ruleText = (besideEnvironment) => (mixed
    ? 'An empty field leaves each deployment its value.'
    : `An empty field takes ${besideEnvironment ? "the environment's value, or else " : ''}its default, which is shown in grey.`);
  const rule = h('small.rule', ruleText(false));
  const changed = () => fields.filter((f) => f.changed());

  // changes holds only what the user has changed, under the API's names.
  function changes() {
    const read = changed().map((f) => [f.name, f.read()]);
    const given = (form) => Object.fromEntries(read.filter(([, got]) => got && form in got).map(([name, got]) => [name, got[form]]));
    const emptied = read.filter(([, got]) => !got).map(([name]) => name).filter((name) => Object.hasOwn(present, name));
    return { inputs: given('value'), text_inputs: given('text'), ...(emptied.length > 0 && { reset_inputs: emptied }) };
  }

  return {
    element: h('div.inputs', fields.length > 0 && rule, arrange(fields, groups ?? [])),
    size: fields.length,
    needsAny: fields.some((f) => f.required),
    changes,
    // A workflow's parameters go in one mapping, whose strings the daemon reads as it does -p K=V.
    parameters() {
      const { inputs, text_inputs: texts } = changes();
      return { ...inputs, ...texts };
    },
    // save and restore carry what was typed over to the form of another blueprint or workflow.
    save(drafts) {
      for (const f of fields) {
        if (f.changed()) drafts.set(f.name, f.draft());
        else drafts.delete(f.name);
      }
    },
    restore: (drafts) => fields.filter((f) => drafts.has(f.name)).forEach((f) => f.restore(drafts.get(f.name))),
    // While there is an environment, that may give the required values.
    besideEnvironment(given) {
      rule.textContent = ruleText(given);
      for (const f of fields) f.demand(!given);
    },
  };
}
