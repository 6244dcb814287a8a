// A crawl's URLs by state, each with its reason.

import { list, of } from '../api.js';
import { states } from '../charts.js';
import { div, h, span } from '../dom.js';
import { capital, relative, several } from '../format.js';
import { action, badge, card, chooser, empty, form, live, pageLink, route, sheet, table } from '../parts.js';
import { reparse, retry } from './status.js';

/** @import {Overview, Place, URLRecord} from '../types.js' */

const limit = 100;

/** @param {Place} place @param {Overview} o */
export function urlsView({ crawl, query, signal }, o) {
  const state = query.get('state') ?? (o.stuck > 0 ? 'stuck' : 'all');
  const input = h('input', { class: 'grow', placeholder: 'What happened to this URL?', 'aria-label': 'URL', required: true });
  return div('stack',
    div('row',
      chooser('State', ['all', ...states].map((s) => [s, capital(s)]), state, (s) => (location.hash = route(crawl, 'urls', { state: s }))),
      form('row grow', () => (location.hash = route(crawl, 'page', { url: input.value.trim() })), input, h('button', {}, 'Look up'))),
    live(signal, async () => {
      /** @type {URLRecord[]} */
      const records = await list(of(crawl, 'urls', { state: state === 'all' ? '' : state, limit }), { signal });
      if (records.length === 0) {
        return sheet(state === 'stuck'
          ? empty('Nothing is stuck', 'A URL lands here when its retries are used up, or when its page no longer fits the spec.')
          : empty('No URLs here', state === 'all' ? 'They appear when the crawl starts.' : `None is ${state} at the moment.`));
      }
      const remedies = state === 'stuck' &&
        div('row', action('Retry failed fetches', () => retry(crawl)), action('Re-parse stuck pages', () => reparse(crawl, true)));
      return card(records.length < limit ? several(records.length, 'URL') : `The first ${limit} URLs`, remedies, table(records, [
        ['URL', (r) => [pageLink(crawl, r.url), div('narrow prose dim small', r.reason)]],
        ['State', (r) => badge(r.state)],
        ['Reason', (r) => r.reason, 'prose wide'],
        ['Status', (r) => r.status, 'number wide'],
        ['Depth', (r) => r.depth, 'number wide'],
        ['Updated', (r) => r.updated && span('dim', relative(r.updated)), 'wide'],
      ]));
    }));
}
