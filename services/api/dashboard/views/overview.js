// How far an iteration has come, what holds it back, and what has happened lately.

import { Refusal, get, of } from '../api.js';
import { activity, bar, percent, progress, states } from '../charts.js';
import { div, h, show, span } from '../dom.js';
import { crawlNamed, follow, speed, working } from '../feed.js';
import { capital, count, moment, rate, relative, several } from '../format.js';
import { aside, badge, card, empty, form, live, load, route, sheet, terms } from '../parts.js';
import { outlook } from './status.js';

/** @import {Advice, Overview, Place} from '../types.js' */

/** @param {Place} place @param {Overview} first */
export function overviewView(place, first) {
  const [top, facts] = [div('stack'), div('')];
  follow(place.signal, () => {
    const o = crawlNamed(place.crawl) ?? first;
    show(top, o.iteration ? [summary(o), activity([o.crawl])] : sheet(empty('Not started yet', 'Press Start to run the first iteration.')));
    show(facts, details(o));
  });
  return div('stack', top, div('pair', capacity(place), card('Details', '', facts)), notices(place));
}

/** @param {Overview} o */
function summary(o) {
  return sheet(div('stack tight',
    div('row spread',
      div('row', span('lead', percent(o)), span('dim', `of ${several(o.found, 'URL')} in iteration ${o.iteration}`)),
      span('', working(o) ? `${rate(speed(o))} · ${outlook(o)}` : capital(outlook(o)))),
    progress(o),
    terms('figures', [
      ...states.map((state) => /** @type {[Node, Node]} */ ([
        span(`key ${state}`, capital(state)), h('a', { class: 'name', href: route(o.crawl, 'urls', { state }) }, count(o[state])),
      ])),
      [h('span', { title: 'Queued URLs that wait for their host' }, 'Parked'), h('a', { class: 'name', href: route(o.crawl, 'hosts') }, count(o.parked))],
    ])));
}

/** @param {Overview} o */
function details(o) {
  const s = o.schedule;
  return terms('facts', [
    ['Started', o.started && `${moment(o.started)} by ${o.started_by}`],
    ['Ended', moment(o.ended)],
    ['Deadline', o.deadline && `${moment(o.deadline)}, ${relative(o.deadline)}`],
    ['Schedule', s.cron ? [h('code', {}, s.cron), ` ${s.timezone ?? ''}`, s.state === 'paused' && ', paused'] : 'None'],
    ['Next run', s.next && `${moment(s.next)}, ${relative(s.next)}`],
    ['Cursor', o.cursor !== undefined && String(o.cursor)],
    ['Limit', o.limited && 'scope.max_pages has kept URLs out'],
    ['Record types', o.types.join(', ')],
  ]);
}

/** @param {Place} place */
function capacity({ crawl, signal }) {
  const input = h('input', { size: 5, placeholder: '24h' });
  let asked = '';
  const render = () => get(of(crawl, 'advice', { finish_in: asked }), signal).then(advice, (error) => {
    if (error instanceof Refusal && error.status === 409) return aside('Nothing is measured yet. This fills in once pages are being fetched.');
    throw error;
  });
  const box = live(signal, render);
  const ask = () => ((asked = input.value.replaceAll(' ', '')), load(box, render));
  return card('Capacity', form('row', ask, h('label', { class: 'small' }, 'Finish in', input), h('button', {}, 'Advise')), box);
}

/** @param {Advice} a */
function advice(a) {
  const c = a.counts;
  const plan = c && `at least --slots ${c.slots_flag} --parsers ${c.parsers_flag} in one process, or ` +
    `${several(c.fetchers, 'fetcher')}, ${several(c.parsers, 'parser')} and ${several(c.sinks, 'sink')} in a cluster.`;
  return div('stack tight',
    h('p', {}, badge('warning', `Bottleneck: ${a.bottleneck}`), ' ', aside(a.reason)),
    div('gauges small', a.stages.map((s) => [
      span('', capital(s.name)),
      bar(`${Math.round(100 * s.used)}% used`, [[s.name === a.bottleneck ? 'warning' : 'processed', s.used]]),
      span('dim number', `${Math.round(100 * s.used)}% of ${rate(s.capacity)}`),
    ])),
    plan && h('p', { class: `message small ${a.impossible ? 'stuck' : 'news'}` },
      [a.impossible ? 'No number of workers meets the deadline.' : `The deadline needs ${plan}`, ...a.notes].join(' ')));
}

/** @param {Place} place */
function notices({ crawl, signal }) {
  const shown = 8;
  return live(signal, async () => {
    /** @type {{text: string, created: string}[]} */
    const all = await get(of(crawl, 'notices'), signal);
    all.sort((a, b) => Date.parse(b.created) - Date.parse(a.created));
    return all.length > 0 && card('Notices', '', terms('facts', all.slice(0, shown).map((n) => [relative(n.created), n.text])));
  });
}
