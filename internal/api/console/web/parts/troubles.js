import { h } from '../lib/dom.js';
import { number } from '../lib/format.js';
import { gist, troubleOf, troubled } from '../lib/trouble.js';
import { subjectLabel } from './subject.js';
import { badge, panel } from './widgets.js';

const mostShown = 4;

// troubles lists the instances that something is wrong with, the gravest first. onpick is given one's id.
export function troubles(instances, onpick) {
  const all = troubled(instances);
  if (all.length === 0) return null;
  const counts = [...Map.groupBy(all, (instance) => troubleOf(instance).state)].map(([state, of]) => `${number(of.length)} ${state}`);
  const row = (instance) => {
    const { state, operation, reason } = troubleOf(instance);
    return h('button.trouble', { type: 'button', 'data-key': instance.id, onclick: () => onpick(instance.id) },
      badge(state), h('code.subject', subjectLabel([instance.id, operation].filter(Boolean).join('.'))), h('span.grow', gist(reason)));
  };
  const element = panel('What is wrong', h('small.grow', counts.join(' · ')),
    all.slice(0, mostShown).map(row), all.length > mostShown && h('footer.muted', `and ${number(all.length - mostShown)} more`));
  element.classList.add('troubles');
  return element;
}
