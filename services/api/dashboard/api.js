// Calls to trawl's API.

/** @typedef {Record<string, string|number|boolean|null|undefined>} Query */

export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** The token lasts as long as the tab, and travels only in a header. @param {string} token */
export const setToken = (token) => sessionStorage.setItem('token', token);
export const hasToken = () => Boolean(sessionStorage.getItem('token'));

/** @param {Query} query */
export function search(query) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== '');
  return given.length ? `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}` : '';
}

/** @param {string} crawl @param {string} operation @param {Query} query */
export const of = (crawl, operation, query = {}) => `crawls/${encodeURIComponent(crawl)}/${operation}${search(query)}`;

/** @param {string} path @param {RequestInit} init */
async function send(path, init) {
  const headers = new Headers(hasToken() ? { Authorization: `Bearer ${sessionStorage.getItem('token')}` } : {});
  const response = await fetch(`v1/${path}`, { ...init, headers });
  if (!response.ok) {
    const failure = await response.json().catch(() => ({ error: `the server answered ${response.status}` }));
    throw new Refusal(response.status, failure.error);
  }
  return response;
}

/**
 * Reads JSON without rounding. With exact, every number keeps its digits; otherwise an integer that is too large becomes text.
 * @param {string} text @param {boolean} exact
 */
function parse(text, exact = false) {
  /** @param {string} _ @param {unknown} value @param {{source: string}} [context] */
  function revive(_, value, context) {
    if (typeof value !== 'number' || !context) return value;
    if (exact) return JSON.rawJSON(context.source);
    return Number.isInteger(value) && !Number.isSafeInteger(value) ? context.source : value;
  }
  return JSON.parse(text, revive);
}

/** @param {string} path @param {AbortSignal} [signal] */
export const get = async (path, signal) => parse(await (await send(path, { signal })).text());

/** @param {string} path @param {object} body */
export const post = async (path, body = {}) => parse(await (await send(path, { method: 'POST', body: JSON.stringify(body) })).text());

/** Yields an answer's text as it comes, and hangs up when the caller has had enough. @param {string} path @param {AbortSignal} [signal] */
export async function* chunks(path, signal) {
  const reader = (await send(path, { signal })).body?.pipeThrough(new TextDecoderStream()).getReader();
  try {
    for (let next; reader && !(next = await reader.read()).done; ) yield next.value;
  } finally {
    reader?.cancel().catch(() => {});
  }
}

/** Reads up to limit lines of JSON. @param {string} path @param {{signal?: AbortSignal, limit?: number, exact?: boolean}} options */
export async function list(path, { signal, limit = Infinity, exact = false }) {
  const items = [];
  let rest = '';
  for await (const chunk of chunks(path, signal)) {
    const lines = chunk.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    items.push(...lines.slice(0, limit - items.length).map((line) => parse(line, exact)));
    if (items.length >= limit) break;
  }
  return items;
}

/** Saves an answer as a file. A link cannot carry the token, so with one the file passes through the page. @param {string} path @param {string} name */
export async function download(path, name) {
  const href = hasToken() ? URL.createObjectURL(await (await send(path, {})).blob()) : `v1/${path}`;
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * Calls step now and then again and again, while the tab is in view. A step that is slow is repeated less often.
 * @param {AbortSignal} signal @param {number} milliseconds @param {() => Promise<void>} step
 */
export async function poll(signal, milliseconds, step) {
  for (let first = true; !signal.aborted; first = false) {
    const start = performance.now();
    if (first || !document.hidden) await step();
    const wait = Math.min(Math.max(milliseconds, 5 * (performance.now() - start)), 30_000);
    await new Promise((resolve) => setTimeout(resolve, wait));
  }
}
