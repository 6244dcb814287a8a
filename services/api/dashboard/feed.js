// The state of every crawl, asked for once for all views, with the few minutes of history that the charts draw.

import { get } from './api.js';

/** @import {Overview, Status} from './types.js' */
/** @typedef {{at: number, crawls: Map<string, Overview>}} Reading */

const keptSeconds = 300;
const speedSeconds = 20;

/** @type {Reading[]} */
let readings = [];
const changes = new EventTarget();

export async function refresh() {
  /** @type {Overview[]} */
  const all = await get('crawls');
  const at = performance.now() / 1000;
  readings = [...readings.filter((r) => r.at > at - keptSeconds), { at, crawls: new Map(all.map((o) => [o.crawl, o])) }];
  changes.dispatchEvent(new Event('change'));
}

export const crawls = () => [...(readings.at(-1)?.crawls.values() ?? [])];

/** @param {string} name */
export const crawlNamed = (name) => readings.at(-1)?.crawls.get(name);

/** Calls draw now and after each reading. @param {AbortSignal} signal @param {() => void} draw */
export function follow(signal, draw) {
  changes.addEventListener('change', draw, { signal });
  draw();
}

/** @param {Status} s */
export const done = (s) => s.processed + s.skipped + s.stuck;

/** @param {Status} s */
export const working = (s) => s.state === 'running' || Boolean(s.reparsing);

/** How fast a count grew between two readings. A new iteration counts from zero. @param {Reading} from @param {Reading} to @param {string[]} names @param {(s: Status) => number} counted */
function growth(from, to, names, counted) {
  let sum = 0;
  for (const name of names) {
    const [was, is] = [from.crawls.get(name), to.crawls.get(name)];
    if (is) sum += Math.max(0, counted(is) - (was?.iteration === is.iteration ? counted(was) : 0));
  }
  return to.at > from.at ? sum / (to.at - from.at) : 0;
}

/** The pages a second that a crawl has finished lately. @param {Status} s */
export function speed(s) {
  const last = readings[readings.length - 1];
  const first = readings.find((r) => r.at > last.at - speedSeconds && r.crawls.get(s.crawl)?.state === s.state) ?? last;
  return growth(first, last, [s.crawl], done);
}

/** The time that the charts cover, which grows in steps of half a minute. */
export function period() {
  const end = readings[readings.length - 1].at;
  return { end, seconds: 30 * Math.max(1, Math.round((end - readings[0].at) / 30)) };
}

/** Points of a count's growth, smoothed over a few readings. @param {string[]} names @param {(s: Status) => number} counted @returns {[number, number][]} */
export const rates = (names, counted) => readings.slice(1).map((r, i) => [r.at, growth(readings[Math.max(0, i - 2)], r, names, counted)]);

/** Points of a group's lag. @param {string} group @returns {[number, number][]} */
export const lags = (group) => readings.map((r) => [r.at, [...r.crawls.values()][0]?.lag?.[group] ?? 0]);
