import { get, path } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { whileHere } from './dialog.js';
import { choice, field } from './form.js';
import { declaredForm } from './inputs.js';
import { problem } from './widgets.js';

// workflowFields offers the workflows of the deployment that it is told to load, each with its parameters.
export function workflowFields(preferred) {
  const element = h('div');
  let wanted, which, form;

  async function load(id) {
    [wanted, form] = [id];
    element.replaceChildren();
    const deployment = await get(path`/deployments/${id}`, {}, whileHere()).catch((error) => error);
    if (id !== wanted) return;
    if (deployment instanceof Error) return element.replaceChildren(problem(deployment));
    const parameters = h('div');
    const choose = () => parameters.replaceChildren((form = declaredForm(deployment.workflows[which.selectedIndex]?.parameters)).element);
    which = choice({ name: 'workflow', onchange: choose }, deployment.workflows.map((w) => w.name), preferred);
    choose();
    element.replaceChildren(field('Workflow', which), parameters);
  }

  function request() {
    if (!form) throw new Error('Choose a workflow first.');
    return { workflow_id: which.value, parameters: form.parameters() };
  }

  return { element, load, request };
}
