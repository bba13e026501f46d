import { fill, h } from '../lib/dom.js';
import { tell } from '../lib/live.js';
import { session } from '../lib/session.js';
import { button, problem } from './widgets.js';

let visit = new AbortController();
let opening = false;

addEventListener('hashchange', () => {
  visit.abort();
  [visit, opening] = [new AbortController(), false];
});

// whileHere is the signal for what a dialog reads before it opens, so that none opens over another page.
export const whileHere = () => visit.signal;

// The compiler's hint for a missing input is about the command line.
function explain(error) {
  for (const found of error.diagnostics ?? []) if (found.code === 'missing_input') found.hint = '';
  const outdated = error.status === 409 && error.message.includes('digest');
  return problem(outdated ? new Error('Something has changed since the preview, so this was not started. Preview it again.') : error);
}

// dialog asks before it acts, and names the tenant unless it acts everywhere. With no verb it only tells.
// submit closes it by succeeding, and may return a function to call then. If it throws, the reason is shown.
//
// With preview, nothing can be submitted but what was previewed. It returns an element, whose data-digest
// submit is given, and which goes at any edit. With eager, the first is asked for as the dialog opens.
export function dialog({ name, content, verb, danger = false, everywhere = false, submit, preview, eager = false }) {
  const outcome = h('div.outcome', { 'aria-live': 'polite' });
  const look = preview && button('Preview', (event) => event.target.type === 'button' && showPreview());
  const act = verb && h('button', { type: 'submit' }, verb);
  let shown;
  // edition tells a reply that an edit or a later request has overtaken.
  let edition = 0;
  let submitting = false;

  function present(previewed, ...children) {
    edition++;
    shown = previewed;
    outcome.replaceChildren(...children);
    form.ariaBusy = submitting || null;
    if (!act) return;
    const ready = !preview || Boolean(shown);
    Object.assign(act, { type: ready ? 'submit' : 'button', disabled: !ready, title: ready ? '' : 'Preview it first' });
    act.className = !ready ? '' : danger || shown?.querySelector('.deletes') ? 'danger' : 'primary';
    if (look) Object.assign(look, { type: ready ? 'button' : 'submit', className: ready ? '' : 'primary' });
    if (children.length > 0) outcome.scrollIntoView({ block: outcome.offsetHeight > innerHeight / 2 ? 'start' : 'nearest' });
  }

  async function showPreview() {
    if (submitting || !form.reportValidity()) return;
    present(null, h('p.muted', 'Working out what would happen…'));
    const asked = edition;
    try {
      const previewed = await preview();
      if (asked === edition) present(previewed, previewed);
    } catch (error) {
      if (asked === edition) present(null, explain(error));
    }
  }

  async function run() {
    if (submitting || !form.reportValidity()) return;
    form.ariaBusy = submitting = true;
    try {
      const afterwards = await submit(shown?.dataset.digest);
      element.close();
      if (typeof afterwards === 'function') afterwards();
    } catch (error) {
      submitting = false;
      if (element.open) present(null, explain(error));
      else tell(`${name}: ${error.message}`);
    }
  }

  function onsubmit(event) {
    event.preventDefault();
    if (preview && !shown) showPreview();
    else if (act) run();
  }

  // A key that is held down must not run what it has only just previewed.
  const onkeydown = (event) => event.key === 'Enter' && event.repeat && event.preventDefault();
  const form = h('form', { onsubmit, onkeydown, oninput: () => present() },
    h('header', h('h2', name), !everywhere && h('p.where', 'in tenant ', h('b', session.tenant))),
    h('div.body', { tabindex: -1 }, content, outcome),
    h('footer', button('Close', () => element.close()), look, act));
  const element = h('dialog', { 'aria-label': name, onclose: () => element.remove() }, form);
  document.querySelector('dialog')?.remove();
  document.body.append(element);
  present();
  element.showModal();
  if (eager && form.checkValidity()) showPreview();
}

// opener wraps what must read from the daemon before it can show a dialog. A second click meanwhile does nothing.
export const opener = (open) => async () => {
  if (opening) return;
  const signal = whileHere();
  opening = true;
  try {
    await open();
  } catch (error) {
    if (error instanceof TypeError) reportError(error);
    if (!signal.aborted) dialog({ name: 'That did not work', content: problem(error), verb: 'Try again', submit: () => opener(open) });
  }
  if (!signal.aborted) opening = false;
};
