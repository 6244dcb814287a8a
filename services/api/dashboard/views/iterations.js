// A crawl's iterations, and what changed from one to the next.

import { get, list, of } from '../api.js';
import { progress } from '../charts.js';
import { div, h, span } from '../dom.js';
import { count, duration, moment, plain, several } from '../format.js';
import { aside, badge, card, empty, live, once, pageLink, route, sheet, table } from '../parts.js';
import { added } from './records.js';
import { stateBadge } from './status.js';

/** @import {Change, Place, Row, Status} from '../types.js' */

const limit = 200;

/** @param {Place} place */
export function iterationsView(place) {
  const { crawl, query, signal } = place;
  const to = Number(query.get('changes'));
  return div('stack', to > 1 && once(() => changes(place, to)), live(signal, async () => {
    /** @type {Status[]} */
    const all = await get(of(crawl, 'iterations'), signal);
    if (all.length === 0) return sheet(empty('No iterations yet', 'Each run of the crawl is listed here, with what it changed.'));
    return card('Iterations', all.length > limit && aside(`The last ${limit}`), table(all.slice(-limit).reverse(), [
      ['No.', (s) => s.iteration],
      ['State', stateBadge],
      ['Progress', progress, 'wide'],
      ['Started', (s) => [moment(s.started), ' ', aside(s.started_by)]],
      ['Took', (s) => s.started && s.ended && duration((Date.parse(s.ended) - Date.parse(s.started)) / 1000), 'number'],
      ['Processed', (s) => count(s.processed), 'number'],
      ['Stuck', (s) => span(s.stuck ? 'alarm' : 'dim', count(s.stuck)), 'number'],
      ['', (s) => h('a', { href: route(crawl, 'records', { iteration: s.iteration }) }, 'Records')],
      ['', (s) => s.iteration > 1 && h('a', { href: route(crawl, 'iterations', { changes: s.iteration }) }, 'Changes')],
    ]));
  }));
}

/** @param {Place} place @param {number} to */
async function changes({ crawl, signal }, to) {
  /** @type {Change[]} */
  const all = await list(of(crawl, 'diff', { to }), { signal, limit, exact: true });
  const title = `From iteration ${to - 1} to ${to}`;
  if (all.length === 0) return card(title, '', empty('Nothing changed', 'Both iterations have the same records.'));
  const rowOf = (/** @type {Change} */ c) => /** @type {Row} */ (c.new ?? c.old);
  return card(title, aside(all.length < limit ? several(all.length, 'change') : `The first ${limit} changes; trawl diff lists them all`), table(all, [
    ['Change', (c) => badge(c.change)],
    ['Type', (c) => c.type, 'wide'],
    ['Page', (c) => pageLink(crawl, rowOf(c).page_url)],
    ['Fields', (c) => fields(c, rowOf(c)), 'prose'],
  ]));
}

/** @param {Change} c @param {Row} row */
function fields(c, row) {
  if (c.change === 'unknown') return span('dim', 'Its page failed or was not reached.');
  const value = (/** @type {Row|undefined} */ from, /** @type {string} */ name) => plain(from?.[name]).replace(/^(.{200}).+$/su, '$1…') || '(none)';
  return (c.fields ?? Object.keys(row).filter((name) => !added.includes(name))).map((name) =>
    div('', span('dim', `${name}: `), c.fields ? [h('del', {}, value(c.old, name)), ' → ', h('ins', {}, value(c.new, name))] : value(row, name)));
}
