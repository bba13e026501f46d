import { fill, h } from '../lib/dom.js';
import { button, problem } from './widgets.js';

// dialog asks before it acts. submit closes it by succeeding, and preview gives
// something to look at first, whose digest submit is then given.
// If either throws, it stays open with the reason.
export function dialog({ name, content, verb, danger = false, submit, preview }) {
  const outcome = h('div.outcome', { 'aria-live': 'polite' });
  let working = false;

  async function attempt(work) {
    if (working || !form.reportValidity()) return;
    working = true;
    form.setAttribute('aria-busy', 'true');
    try {
      await work();
    } catch (error) {
      fill(outcome, problem(error));
    }
    working = false;
    form.removeAttribute('aria-busy');
    outcome.scrollIntoView({ block: 'nearest' });
  }

  function onsubmit(event) {
    event.preventDefault();
    attempt(async () => {
      await submit(outcome.querySelector('.preview')?.getAttribute('data-digest'));
      element.close();
    });
  }

  const form = h('form', { onsubmit, oninput: () => fill(outcome) },
    h('h2', name),
    h('div.body', {}, content, outcome),
    h('footer',
      button('Close', () => element.close()),
      preview && button('Preview', () => attempt(async () => fill(outcome, await preview()))),
      h(`button.${danger ? 'danger' : 'primary'}`, { type: 'submit' }, verb)));
  const element = h('dialog', { 'aria-label': name, onclose: () => element.remove() }, form);
  document.body.append(element);
  element.showModal();
}

// opener wraps what must read from the daemon before it can show a dialog.
export const opener = (open) => async () => {
  try {
    await open();
  } catch (error) {
    dialog({ name: 'That did not work', content: problem(error), verb: 'Try again', submit: open });
  }
};
