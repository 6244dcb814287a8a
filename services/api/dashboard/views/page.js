// What trawl holds of one URL: its record, its versions and the links to it.

import { chunks, get, list, of } from '../api.js';
import { div, h, span } from '../dom.js';
import { bytes, moment } from '../format.js';
import { aside, badge, card, clip, once, outLink, pageLink, route, table, terms } from '../parts.js';

/** @import {Place, URLRecord, Version} from '../types.js' */

const limit = 50;
const sourceLimit = 200_000;

/** @param {Place} place */
export function pageView(place) {
  const { crawl, query, signal } = place;
  const [url, at] = [query.get('url') ?? '', query.get('at')];
  return once(async () => {
    /** @type {[URLRecord, Version[], {page: string, text: string}[]]} */
    const [r, versions, anchors] = await Promise.all([
      get(of(crawl, 'why', { url }), signal),
      list(of(crawl, 'page/versions', { url, limit }), { signal }),
      list(of(crawl, 'page/anchors', { url, limit }), { signal }),
    ]);
    return [
      card(r.url, outLink(r.url, 'Open the live page'), terms('facts', [
        ['State', badge(r.state)],
        ['Reason', r.reason],
        ['Found as', r.kind && `${r.kind} at depth ${r.depth}, in iteration ${r.iteration}`],
        ['Found on', r.parent && pageLink(crawl, r.parent)],
        ['Failures', r.attempts],
      ])),
      card('Versions', '', versions.length === 0 ? aside('None is stored.') : table(versions, [
        ['Fetched', (v) => moment(v.fetched_at)],
        ['Iteration', (v) => v.iteration, 'number'],
        ['Status', (v) => v.status, 'number'],
        ['Type', (v) => clip(v.content_type ?? ''), 'wide'],
        ['Size', (v) => bytes(v.size), 'number'],
        ['Body', (v) => (v.changed ? badge('news', 'New') : badge('idle', 'Same'))],
        ['', (v) => (v.collected ? span('dim', 'Freed') : h('a', { href: route(crawl, 'page', { url, at: v.fetched_at }) }, 'Source'))],
      ])),
      at && (await source(place, url, at)),
      anchors.length > 0 && card('Links to this page', '', table(anchors, [['From', (a) => pageLink(crawl, a.page)], ['Text', (a) => clip(a.text)]])),
    ];
  });
}

/** @param {Place} place @param {string} url @param {string} at */
async function source({ crawl, signal }, url, at) {
  let text = '';
  for await (const chunk of chunks(of(crawl, 'page/body', { url, at }), signal)) {
    if ((text += chunk).length > sourceLimit) break;
  }
  return card(`Source at ${moment(at)}`, text.length > sourceLimit && aside('Only the start; trawl page get prints it all'), h('pre', {}, text.slice(0, sourceLimit)));
}
