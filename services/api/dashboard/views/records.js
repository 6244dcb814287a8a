// A look at the clean rows, and the way to all of them.

import { download, list, of } from '../api.js';
import { div, span } from '../dom.js';
import { moment, plain, several } from '../format.js';
import { action, aside, card, chooser, clip, empty, live, outLink, pageLink, route, sheet, table } from '../parts.js';

/** @import {Child} from '../dom.js' */
/** @import {Overview, Place, Row} from '../types.js' */

const limit = 100;

/** The members that trawl adds to every row. */
export const added = ['page_url', 'iteration', 'fetched_at'];

/** @param {Place} place @param {Overview} o */
export function recordsView({ crawl, query, signal }, o) {
  const [type, iteration] = [query.get('type') ?? '', query.get('iteration') ?? ''];
  const exporter = (/** @type {string} */ format) => () =>
    download(of(crawl, 'export', { type: type || (o.types.length > 1 ? o.types[0] : ''), iteration, format }), `${crawl}.${format}`);
  return div('stack',
    div('row spread',
      div('row', o.types.length > 1 && chooser('Type', o.types.map((t) => [t, t]), type, (t) => (location.hash = route(crawl, 'records', { type: t, iteration })))),
      o.iteration > 0 && div('row', aside('Export'), action('CSV', exporter('csv')), action('JSON Lines', exporter('jsonl')), action('Parquet', exporter('parquet')))),
    live(signal, async () => {
      /** @type {Row[]} */
      const rows = await list(of(crawl, 'rows', { type, iteration, limit }), { signal, exact: true });
      if (rows.length === 0) return sheet(empty('No records yet', 'Rows appear here as pages are parsed. If pages were fetched and gave none, look at Drift and URLs.'));
      const fields = [...new Set(rows.flatMap(Object.keys))].filter((name) => !added.includes(name));
      return card(rows.length < limit ? several(rows.length, 'record') : `The first ${limit} records`, iteration && aside(`Iteration ${iteration}`), table(rows, [
        ...fields.map((name) => column(name, rows)),
        ['Page', (row) => pageLink(crawl, row.page_url)],
        ['Fetched', (row) => span('dim', moment(row.fetched_at))],
      ]));
    }));
}

/** @param {string} name @param {Row[]} rows @returns {[string, (row: Row) => Child, string]} */
function column(name, rows) {
  const isNumber = (/** @type {unknown} */ value) => typeof value === 'object' && value !== null && 'rawJSON' in value;
  const cell = (/** @type {Row} */ row) => {
    const value = Object.hasOwn(row, name) ? row[name] : undefined;
    return value === null ? span('dim', 'null') : outLink(typeof value === 'string' && !/\s/.test(value) ? value : '', clip(plain(value)));
  };
  return [name, cell, rows.some((row) => isNumber(row[name])) ? 'number' : ''];
}
