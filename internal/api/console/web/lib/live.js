import { fill } from './dom.js';

// warn shows that the page is out of date, or with no message, that it no longer is.
export function warn(message) {
  const banner = document.getElementById('trouble');
  if (banner) fill(banner, message);
}

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// live runs refresh, and again until signal aborts. It rests four times as long
// as a refresh took, so that a large deployment cannot keep the daemon busy.
export async function live(signal, refresh, pause = 1000) {
  const timed = async () => {
    const began = performance.now();
    await refresh();
    return performance.now() - began;
  };
  const repeat = async (took) => {
    for (;;) {
      await sleep(Math.max(pause, 4 * took));
      if (signal.aborted) return;
      if (document.hidden) continue;
      try {
        took = await timed();
        warn();
      } catch (error) {
        if (!signal.aborted) warn(`This page is out of date. ${error.message}`);
      }
    }
  };
  repeat(await timed());
}
