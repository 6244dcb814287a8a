// What several views say about an iteration, and do to it.

import { of, post } from '../api.js';
import { done, refresh, speed, working } from '../feed.js';
import { duration, relative, several } from '../format.js';
import { badge } from '../parts.js';

/** @import {Status} from '../types.js' */

/** @param {Status} s */
export const stateBadge = (s) => (s.reparsing ? badge('running', 'Re-parsing') : badge(s.state));

/** Says when an iteration will end, or did. Links that are not found yet make an estimate a least one. @param {Status} s */
export function outlook(s) {
  if (!working(s)) return s.ended ? `ended ${relative(s.ended)}` : s.state;
  const [left, perSecond] = [s.found - done(s), speed(s)];
  return left > 0 && perSecond > 0 ? `at least ${duration(left / perSecond)} left` : 'measuring speed…';
}

/** Carries out an operation on a crawl, and shows its effect at once. @param {string} crawl @param {string} operation @param {object} [body] */
export async function command(crawl, operation, body) {
  const answer = await post(of(crawl, operation), body);
  await refresh();
  return answer;
}

/** @param {string} crawl @param {boolean} stuck */
export async function reparse(crawl, stuck = false) {
  const { records } = await command(crawl, 'reparse', { stuck });
  return records ? `Parsing ${several(records, 'stored page')} again.` : 'There are no stored pages to parse again.';
}

/** @param {string} crawl */
export async function retry(crawl) {
  const { records } = await command(crawl, 'retry');
  return records ? `Fetching ${several(records, 'URL')} again.` : 'No fetch has failed. A page that is stored and stuck needs a re-parse.';
}
