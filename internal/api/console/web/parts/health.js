// How many deployments stand how, in a tenant or in a group.

import { h } from '../lib/dom.js';
import { number, title } from '../lib/format.js';

// troubles are the conditions that need someone, the gravest first.
export const troubles = ['broken', 'failed', 'update_unfinished', 'partly_installed', 'held', 'drifted'];

const calm = ['installed', 'in_progress', 'not_installed'];

export const conditionFilter = {
  condition: [['', 'Any status'], [troubles.join(), 'Needs attention'], ...[...calm, ...troubles].map((c) => [c, title(c)])],
};

export const having = (list, conditions) => `${list}?${new URLSearchParams({ condition: conditions })}`;

// tiles leads to a list's deployments by their conditions. count gives how many have any of some.
export async function tiles(list, count) {
  const kinds = [['need attention', troubles, 'bad'], ['in progress', ['in_progress'], 'busy'], ['installed', ['installed'], 'good'], ['not installed', ['not_installed'], '']];
  const counts = await Promise.all(kinds.map(([, conditions]) => count(conditions)));
  return h('nav.tiles', { 'aria-label': 'Deployments by status' }, kinds.map(([name, conditions, tone], i) =>
    h(`a.panel.tile.${counts[i] > 0 ? tone : ''}`, { href: having(list, conditions) },
      h('b', number(counts[i])), ` ${counts[i] === 1 ? name.replace('need', 'needs') : name}`)));
}

// meter takes parts as [count, what they are, tone], and says them in words too.
export function meter(parts) {
  const present = parts.filter(([count]) => count > 0);
  return h('span.meter',
    h('span.parts', { 'aria-hidden': 'true' }, present.map(([count, , tone]) => h(`i.${tone}`, { style: { flexGrow: count } }))),
    h('small', present.map(([count, what]) => `${number(count)} ${what}`).join(' · ')));
}
