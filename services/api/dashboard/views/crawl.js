// The frame of one crawl: its name, its controls and its tabs.

import { div, h, show } from '../dom.js';
import { crawlNamed, follow } from '../feed.js';
import { compact } from '../format.js';
import { action, badge, empty, route, sheet } from '../parts.js';
import { driftView } from './drift.js';
import { hostsView } from './hosts.js';
import { iterationsView } from './iterations.js';
import { overviewView } from './overview.js';
import { pageView } from './page.js';
import { recordsView } from './records.js';
import { specView } from './spec.js';
import { command, reparse, retry, stateBadge } from './status.js';
import { urlsView } from './urls.js';

/** @import {Overview, Place} from '../types.js' */

/** @type {[name: string, label: string, view: (place: Place, o: Overview) => Node][]} */
const tabs = [
  ['overview', 'Overview', overviewView],
  ['records', 'Records', recordsView],
  ['urls', 'URLs', urlsView],
  ['drift', 'Drift', driftView],
  ['hosts', 'Hosts', hostsView],
  ['iterations', 'Iterations', iterationsView],
  ['spec', 'Spec', specView],
];

/** @param {Place} place @param {string} tab */
export function crawlView(place, tab) {
  const first = crawlNamed(place.crawl);
  if (!first) {
    return sheet(empty('No such crawl', 'It may have been removed.', h('a', { class: 'button', href: '#/' }, 'See all crawls')));
  }
  const [current, , view] = tab === 'page' ? ['urls', '', pageView] : tabs.find(([name]) => name === tab) ?? tabs[0];
  const head = div('stack tight');
  follow(place.signal, () => {
    const o = crawlNamed(place.crawl) ?? first;
    show(head,
      div('row spread', div('row', h('h1', {}, o.crawl), stateBadge(o)), div('row', controls(o))),
      h('nav', { class: 'tabs' }, tabs.map(([name, label]) =>
        h('a', { href: route(o.crawl, name), 'aria-current': name === current && 'page' },
          label, name === 'urls' && o.stuck > 0 && badge('stuck', `${compact(o.stuck)} stuck`)))));
  });
  requestAnimationFrame(() => head.querySelector('[aria-current]')?.scrollIntoView({ block: 'nearest', inline: 'center' }));
  return div('stack', head, view(place, first));
}

/** @param {Overview} o */
function controls(o) {
  /** @param {string} operation @param {string} said @param {object} [body] */
  const run = (operation, said, body) => () => command(o.crawl, operation, body).then(() => said);
  const cancel = async () => (confirm(`End iteration ${o.iteration} of ${o.crawl}? What it has stored stays.`) ? run('cancel', 'Cancelled.')() : '');
  const open = o.state === 'running' || o.state === 'paused';
  const paused = o.state === 'paused' || o.schedule.state === 'paused';
  return [
    o.stuck > 0 && action('Retry', () => retry(o.crawl)),
    o.found > 0 && action('Re-parse', () => reparse(o.crawl)),
    (open || o.reparsing) && action('Cancel', cancel, 'danger'),
    !paused && (open || o.schedule.state === 'on') && action(open ? 'Pause' : 'Pause schedule', run('pause', 'Paused.')),
    paused && action('Resume', run('resume', 'Resumed.'), 'primary'),
    !paused && !open && action('Start', run('start', 'Started.', { by: 'dashboard', resume: true }), 'primary'),
  ];
}
