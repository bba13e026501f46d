import { get, path } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { whileHere } from './dialog.js';
import { choice, edited, field } from './form.js';
import { declaredForm } from './inputs.js';
import { problem } from './widgets.js';

// workflowFields offers workflows, each with its parameters: those that it is given, or those of a deployment
// that it is told to load. What was typed outlasts a change of either.
export function workflowFields(preferred) {
  const element = h('div');
  const drafts = new Map();
  let wanted, which, form;

  function offer(workflows) {
    const parameters = h('div');
    function choose() {
      form?.save(drafts);
      form = declaredForm(workflows[which.selectedIndex]?.parameters);
      form.restore(drafts);
      parameters.replaceChildren(form.element);
    }
    which = choice({ name: 'workflow', onchange: choose }, workflows.map((w) => w.name), which?.value ?? preferred);
    choose();
    element.replaceChildren(field('Workflow', which), parameters);
    edited(element);
  }

  async function load(id) {
    form?.save(drafts);
    [wanted, form] = [id];
    element.replaceChildren();
    const deployment = await get(path`/deployments/${id}`, {}, whileHere()).catch((error) => error);
    if (id !== wanted) return;
    if (deployment instanceof Error) element.replaceChildren(problem(deployment));
    else offer(deployment.workflows);
  }

  function request() {
    if (!form) throw new Error('Choose a workflow first.');
    return { workflow_id: which.value, parameters: form.parameters() };
  }

  return { element, offer, load, request };
}
