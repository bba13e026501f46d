export const number = (n) => n.toLocaleString('en');

export const plural = (n, noun) => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;

export const lastPart = (name) => name.slice(name.lastIndexOf('.') + 1);

export const words = (name) => name.replaceAll('_', ' ');

export const title = (name) => name.charAt(0).toUpperCase() + words(name.slice(1));

export const valueText = (value) => (typeof value === 'string' ? value : JSON.stringify(value, null, 2));

export function duration(milliseconds) {
  const seconds = Math.round(milliseconds / 1000);
  if (milliseconds < 1000) return `${Math.max(0, Math.round(milliseconds))} ms`;
  if (seconds < 60) return `${Number((milliseconds / 1000).toFixed(1))} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor((seconds % 3600) / 60)} min`;
}

export function elapsed({ started_at: start, ended_at: end }) {
  return start ? duration((end ? Date.parse(end) : Date.now()) - Date.parse(start)) : '';
}

const dates = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
const moments = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
const clocks = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });

export const date = (time) => (time ? dates.format(new Date(time)) : '');

export const moment = (time) => moments.format(new Date(time));

export const clock = (time) => clocks.format(new Date(time));

// some names the first few of total things.
export function some(names, total = names.length) {
  const first = names.slice(0, 5);
  return first.join(', ') + (total > first.length ? ` and ${number(total - first.length)} more` : '');
}
