import { h } from '../lib/dom.js';

// An instance's suffix, an arrow and the operation, with the count of a bundle.
const telling = /(_[0-9a-z]{6}(?:~\d+)?(?=->|[.|]|$)|->|[.|][^.|/]*$)/;

// subjectLabel writes an instance or an operation so that, short of room, only the names of nodes are cut.
export const subjectLabel = (name) => name.split(telling).map((part, i) => part && h(i % 2 ? 'span' : 'span.cut', part));
