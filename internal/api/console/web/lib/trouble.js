// What is wrong with an instance. One whose agent does not answer has that agent as its silence.

import { date, lastPart } from './format.js';
import { plainText } from './terminal.js';

const gravity = ['failed', 'broken', 'silent', 'retrying', 'interrupted', 'drifted'];

export const isSilent = (agent) => agent.state === 'nonresponsive' || agent.state === 'failed';

export const silenceText = ({ last_contact: last }) => (last ? `Its agent has not answered since ${date(last)}.` : 'Its agent does not answer.');

const driftText = ({ field, wanted, actual }) => (field ? `${field} is ${actual}, and should be ${wanted}` : actual);

// What was last found of an instance says nothing once that is gone.
export const exists = ({ state }) => state !== 'uninitialized' && state !== 'deleted';

// troubleOf gives the gravest one's state and reason, or undefined.
export function troubleOf(instance) {
  const { setback, broken, silence, drift, state } = instance;
  const found = [
    setback && { state: setback.state, operation: lastPart(setback.operation ?? ''), reason: setback.reason ?? `The execution ended while it was ${state}.` },
    ...(exists(instance) ? [
      broken && { state: 'broken', reason: broken },
      silence && { state: 'silent', reason: silenceText(silence) },
      drift?.length > 0 && { state: 'drifted', reason: drift.map(driftText).join('\n') },
    ] : []),
  ].filter(Boolean).sort((a, b) => gravity.indexOf(a.state) - gravity.indexOf(b.state))[0];
  return found && { ...found, reason: plainText(found.reason) };
}

const isTroubled = ({ setback, broken, silence, drift }) => setback || broken || silence || drift;

export const instanceState = (instance) => (isTroubled(instance) && troubleOf(instance)?.state) || instance.state;

function rank(instance) {
  const at = gravity.indexOf(instanceState(instance));
  return at < 0 ? gravity.length : at;
}

export const byGravity = (a, b) => rank(a) - rank(b) || a.state.localeCompare(b.state);

export const troubled = (instances) => instances.filter((instance) => rank(instance) < gravity.length).sort(byGravity);

export const gravest = (instances) => troubled(instances)[0];

// gist is the last line of a reason, where a script's own words are.
export const gist = (reason) => reason.trim().split('\n').at(-1).trim();
