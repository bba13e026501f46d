import { session } from './session.js';

// A read is given up after this long, so that a lost connection cannot stall a page for good.
const readPatience = 60_000;

// path`/deployments/${id}` escapes what is put into it.
export const path = (parts, ...values) => String.raw({ raw: parts }, ...values.map(encodeURIComponent));

// url repeats a parameter for each value of a list.
export function url(route, query = {}) {
  const given = Object.entries({ ...query, _tenant: session.tenant })
    .flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
    .filter(([, value]) => value !== '' && value != null);
  return `/api/v3.1${route}?${new URLSearchParams(given)}`;
}

// A number past 2^53 would otherwise be shown, and sent back, with other digits.
function keepDigits(_, value, context) {
  return Number.isInteger(value) && !Number.isSafeInteger(value) && context ? JSON.rawJSON(context.source) : value;
}

export const parse = (text) => JSON.parse(text, /\d{16}/.test(text) ? keepDigits : undefined);

const failure = (message, status, diagnostics) => Object.assign(new Error(message), { status, diagnostics });

const succeeds = (promise) => promise.then(() => true, () => false);

// whyUnanswered finds the cause, as fetch fails alike for all of them.
async function whyUnanswered(method, body) {
  const files = (body instanceof FormData ? [...body.values()] : [body]).filter((part) => part instanceof Blob);
  if (!(await succeeds(Promise.all(files.map((file) => file.stream().pipeTo(new WritableStream())))))) {
    return failure('A file has changed or gone since you chose it. Choose it again.');
  }
  if (!(await succeeds(fetch(url('/ok'), { signal: AbortSignal.timeout(3000) })))) {
    return failure('The manager does not answer.', 503);
  }
  const doubt = method === 'GET' ? '' : ' The request may have been carried out.';
  return failure(`The manager is there, but its reply did not arrive.${doubt}`, 503);
}

// send takes a form or a file as it is, and any other body as JSON.
export async function send(method, route, body, { query, signal } = {}) {
  const json = body !== undefined && !(body instanceof FormData) && !(body instanceof Blob);
  const request = {
    method,
    signal: AbortSignal.any([signal, method === 'GET' && AbortSignal.timeout(readPatience)].filter(Boolean)),
    headers: json ? { 'Content-Type': 'application/json' } : {},
    body: json ? JSON.stringify(body) : body,
  };
  let reply, text;
  try {
    reply = await fetch(url(route, query), request);
    text = await reply.text();
  } catch (cause) {
    throw signal?.aborted ? cause : await whyUnanswered(method, body);
  }
  const answer = text && reply.headers.get('Content-Type')?.includes('json') ? parse(text) : null;
  if (reply.ok) {
    if (method !== 'GET') dispatchEvent(new Event('changed'));
    return answer;
  }
  if (reply.status === 401 && session.user) session.end('Your session has ended. Sign in to go on where you were.');
  throw failure(answer?.message ?? `The request failed with status ${reply.status}.`, reply.status, answer?.diagnostics);
}

// away tells an error that a restart of the daemon causes, also behind a proxy.
export const away = (error) => error.status >= 502 && error.status <= 504;

export const get = (route, query, signal) => send('GET', route, undefined, { query, signal });

export const all = async (route, query, signal) => (await get(route, { ...query, _get_all_results: true }, signal)).items;
