// The front page: every crawl at a glance.

import { activity, percent, progress } from '../charts.js';
import { div, h, show, span } from '../dom.js';
import { crawls, follow, working } from '../feed.js';
import { count, relative, several } from '../format.js';
import { aside, empty, route, sheet, table } from '../parts.js';
import { outlook, stateBadge } from './status.js';

/** @import {Overview, Place} from '../types.js' */

/** @param {Place} place */
export function crawlsView({ signal }) {
  const box = div('stack');
  follow(signal, () => {
    // Every server has a crawl named default, which is no news until it gets a seed.
    const all = crawls().filter((o) => o.crawl !== 'default' || o.iteration > 0);
    const add = h('a', { class: 'button primary', href: '#/new' }, 'New crawl');
    if (all.length === 0) {
      show(box, sheet(empty('No crawls yet', 'Name a site and the fields you want. Its progress, its problems and its records will all show here.',
        add, aside('or, in a terminal'), h('pre', {}, 'trawl crawl https://example.com/'))));
      return;
    }
    show(box,
      div('row spread', div('', h('h1', {}, 'Crawls'), aside(`${several(all.length, 'crawl')}, ${all.filter(working).length} running`)), add),
      sheet(table(all, [
        ['Crawl', (o) => h('a', { class: 'name', href: route(o.crawl) }, o.crawl)],
        ['State', stateBadge],
        ['Progress', (o) => [progress(o), aside(o.iteration ? `${percent(o)} · ${outlook(o)}` : 'Not started')]],
        ['Processed', (o) => count(o.processed), 'number wide'],
        ['Stuck', (o) => (o.stuck ? h('a', { class: 'alarm', href: route(o.crawl, 'urls', { state: 'stuck' }) }, count(o.stuck)) : span('dim', 0)), 'number wide'],
        ['Iteration', (o) => o.iteration || '', 'number wide'],
        ['Schedule', schedule, 'wide'],
      ])),
      activity(all.map((o) => o.crawl)));
  });
  return box;
}

/** @param {Overview} o */
function schedule({ schedule: s }) {
  return s.cron ? [h('code', {}, s.cron), h('br'), aside(s.next ? `Next ${relative(s.next)}` : 'Paused')] : span('dim', 'None');
}
