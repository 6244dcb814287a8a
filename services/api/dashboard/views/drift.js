// The ways in which pages differ from the spec.

import { get, of } from '../api.js';
import { div, h } from '../dom.js';
import { relative, several } from '../format.js';
import { aside, badge, card, empty, live, pageLink, route, sheet } from '../parts.js';

/** @import {Place, Report} from '../types.js' */

/** @type {Record<string, string>} */
const headlines = {
  new_field: 'New field',
  new_element: 'New element',
  changed_type: 'Changed type',
  missing_field: 'Missing required field',
  fill_collapsed: 'Collapsed fill rate',
};

/** @param {Report} r */
export const headline = (r) => [`${headlines[r.kind] ?? r.kind}: `, h('code', {}, `${r.type}.${r.field}`)];

/** @param {Place} place */
export function driftView({ crawl, query, signal }) {
  return live(signal, async () => {
    /** @type {Report[]} */
    const all = await get(of(crawl, 'drift'), signal);
    const shown = all.filter((r) => query.has('all') || !r.at_start);
    const hidden = all.length - shown.length;
    return div('stack',
      shown.map((r) => report(crawl, r)),
      shown.length === 0 && sheet(empty('No drift', 'When a site changes its pages, the change shows here, with samples and the lines of spec that would accept it.')),
      hidden > 0 && h('a', { class: 'small', href: route(crawl, 'drift', { all: true }) }, `Show ${several(hidden, 'field')} that the spec has left out from the start`));
  });
}

/** @param {string} crawl @param {Report} r */
function report(crawl, r) {
  const gravity = r.blocks ? badge('stuck', 'Blocks its pages') : r.kind.startsWith('new_') ? badge('news', 'Not in the spec') : badge('warning', 'Loses values');
  return card(div('row', headline(r), gravity), h('a', { class: 'button', href: route(crawl, 'spec') }, 'Mend the spec'),
    div('pair',
      div('stack tight',
        h('p', { class: 'breaks' }, r.detail),
        div('', aside(`On ${several(r.count, 'page')}, last seen ${relative(r.last_seen)}`), r.samples.map((url) => pageLink(crawl, url)))),
      r.fix && h('pre', {}, r.fix)));
}
