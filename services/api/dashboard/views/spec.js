// Writing a spec: a new crawl's, or a mended one.

import { get, of, post } from '../api.js';
import { div, h, show } from '../dom.js';
import { refresh } from '../feed.js';
import { action, aside, card, failure, once, route } from '../parts.js';
import { headline } from './drift.js';
import { command, reparse } from './status.js';

/** @import {Child} from '../dom.js' */
/** @import {Place, Report} from '../types.js' */

const example = `name: shop
seeds: [https://shop.example/]
# schedule: {cron: "0 8 * * *", timezone: Europe/Paris}
scope:
  max_pages: 1000
records:
  product:
    match: /p/
    fields:
      name:  {css: h1, required: true}
      price: {css: .price, type: decimal}
`;

/**
 * @param {string} crawl The crawl whose spec this is, or nothing for a new one.
 * @param {string} text
 * @param {Child} note
 * @param {[label: string, next: (crawl: string) => Promise<string>]} follow What the main button does once the spec is applied.
 */
function editor(crawl, text, note, [label, next]) {
  const area = h('textarea', { spellcheck: 'false', autocapitalize: 'off', wrap: 'off', 'aria-label': 'Spec' }, text);
  const outcome = div('stack');
  /** @param {boolean} dryRun */
  const send = (dryRun) => post('crawls', { spec: area.value, by: 'dashboard', keep_lists: Boolean(crawl), dry_run: dryRun });
  const check = async () => {
    const would = await send(true);
    if (would.crawl !== crawl && would.change !== 'created') throw new Error(`There is already a crawl named ${would.crawl}; choose another name.`);
    return 'The spec is valid.';
  };
  /** @param {(crawl: string) => Promise<string>} then */
  const apply = (then) => async () => {
    await check();
    const applied = await send(false);
    await refresh();
    return then(applied.crawl);
  };
  /** An error stays beside the text that it is about. @param {() => Promise<string>} act */
  const explained = (act) => () => (show(outcome), act().catch((error) => show(outcome, failure(error))));
  const stay = async (/** @type {string} */ name) => ((location.hash = route(name, 'spec')), 'Applied.');
  return card('Spec', note, div('stack tight', area, outcome,
    div('row', action(label, explained(apply(next)), 'primary'), action('Apply', explained(apply(stay))), action('Check', explained(check)))));
}

export function newCrawlView() {
  const start = async (/** @type {string} */ crawl) => {
    await command(crawl, 'start', { by: 'dashboard' });
    location.hash = route(crawl);
    return 'Started.';
  };
  return div('stack', h('h1', {}, 'New crawl'), editor('', example, aside('Only a name and a source of URLs are required'), ['Apply and start', start]));
}

/** @param {Place} place */
export function specView({ crawl, signal }) {
  const parseAgain = async (/** @type {string} */ name) => {
    const said = await reparse(name);
    location.hash = route(name, 'records');
    return said;
  };
  const box = div('', aside('Loading…'));
  get(of(crawl, 'spec'), signal).then(
    ({ spec }) => box.replaceChildren(editor(crawl, spec, aside('A re-parse reads stored pages, and fetches none of them again'), ['Apply and re-parse', parseAgain])),
    (error) => show(box, failure(error)));
  return div('with-aside', box, once(async () => {
    /** @type {Report[]} */
    const reports = (await get(of(crawl, 'drift'), signal)).filter((/** @type {Report} */ r) => !r.at_start);
    return card('Drift to mend', '', div('stack', reports.length === 0 && aside('None: the pages fit this spec.'),
      reports.map((r) => div('stack tight', div('breaks', h('h3', {}, headline(r)), aside(r.detail)), r.fix && h('pre', {}, r.fix)))));
  }));
}
