import { session } from './session.js';

// path`/deployments/${id}` escapes what is put into it.
export const path = (parts, ...values) => String.raw({ raw: parts }, ...values.map(encodeURIComponent));

export function url(route, query = {}) {
  const given = Object.entries({ ...query, _tenant: session.tenant }).filter(([, value]) => value !== '' && value != null);
  return `/api/v3.1${route}?${new URLSearchParams(given)}`;
}

// A number past 2^53 would otherwise be shown, and sent back, with other digits.
function keepDigits(_, value, context) {
  return Number.isInteger(value) && !Number.isSafeInteger(value) && context ? JSON.rawJSON(context.source) : value;
}

export const parse = (text) => JSON.parse(text, /\d{16}/.test(text) ? keepDigits : undefined);

export async function send(method, route, body, { query, signal } = {}) {
  const json = body !== undefined && !(body instanceof FormData);
  const reply = await fetch(url(route, query), {
    method,
    signal,
    headers: json ? { 'Content-Type': 'application/json' } : {},
    body: json ? JSON.stringify(body) : body,
  }).catch((cause) => {
    throw signal?.aborted ? cause : Object.assign(new Error('The manager does not answer.'), { status: 503 });
  });
  const answer = reply.headers.get('Content-Type')?.includes('json') ? parse(await reply.text()) : null;
  if (reply.ok) return answer;
  if (reply.status === 401 && session.user) session.end();
  throw Object.assign(new Error(answer?.message ?? `The manager answered ${reply.status}.`), { status: reply.status, diagnostics: answer?.diagnostics });
}

// away tells an error that a restart of the daemon causes, also behind a proxy.
export const away = (error) => error.status >= 502 && error.status <= 504;

export const get = (route, query, signal) => send('GET', route, undefined, { query, signal });

export const all = async (route, query, signal) => (await get(route, { ...query, _get_all_results: true }, signal)).items;
