import { fill, h } from './dom.js';

// After this long with no answer, a page no longer passes for fresh.
export const patience = 4000;
const longestRest = 10_000;

// banner tells that the page is out of date.
export const banner = h('div', { id: 'trouble', role: 'status' });

// troubles are kept by their source, so that one part's success does not hide another's failure.
const troubles = new Map();
let told;

const drawBanner = () => fill(banner, [[...troubles.values()].at(-1), told].map((message) => message && h('p', message)));

function report(source, message) {
  if (message) troubles.set(source, message);
  else troubles.delete(source);
  drawBanner();
}

// warn shows a message until the page is next refreshed, or with no message, takes it away.
export const warn = (message) => report(warn, message);

// tell shows that something was not done. No refresh mends that, so it stays until the page is left.
export function tell(message) {
  told = message;
  drawBanner();
}

// awaited runs work, and says so while it is overdue.
export async function awaited(signal, work) {
  const source = Symbol();
  const timer = setTimeout(() => signal.aborted || report(source, 'This page is out of date. Waiting for the manager…'), patience);
  const clear = () => report(source);
  signal.addEventListener('abort', clear);
  try {
    return await work();
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', clear);
    clear();
  }
}

// rest ends early when the tab is looked at again.
const rest = (milliseconds) => new Promise((resolve) => {
  const wake = () => {
    document.removeEventListener('visibilitychange', wake);
    resolve();
  };
  document.addEventListener('visibilitychange', wake);
  setTimeout(wake, milliseconds);
});

// repeat runs refresh after each pause, until signal aborts. So that a large deployment cannot keep the
// daemon busy, it rests four times as long as the quicker of the last two took. One stall costs no rest.
export async function repeat(signal, refresh, pause) {
  const source = Symbol();
  let took = [0, 0];
  signal.addEventListener('abort', () => report(source));
  for (;;) {
    await rest(Math.max(pause, Math.min(4 * Math.min(...took), longestRest)));
    if (signal.aborted) return;
    if (document.hidden) continue;
    const began = performance.now();
    try {
      await awaited(signal, refresh);
      took = [took[1], performance.now() - began];
      report(source);
    } catch (error) {
      if (signal.aborted) return;
      if (error instanceof TypeError) reportError(error);
      report(source, `This page is out of date. ${error.message}`);
    }
  }
}

// live runs refresh now, and then repeats it.
export async function live(signal, refresh, pause = 1000) {
  await refresh();
  repeat(signal, async () => {
    await refresh();
    warn();
  }, pause);
}
