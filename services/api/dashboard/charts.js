// Bars and line charts, in SVG.

import { div, span, svg } from './dom.js';
import { crawls, done, lags, period, rates } from './feed.js';
import { capital, compact, duration } from './format.js';
import { aside, card } from './parts.js';

/** @import {Status} from './types.js' */
/** @typedef {{name: string, tone: string, points: [seconds: number, value: number][]}} Series */

/** @param {string} label @param {[tone: string, share: number][]} shares */
export function bar(label, shares) {
  let x = 0;
  const rects = shares.map(([tone, share]) => {
    x += share;
    return svg('rect', { class: tone, x: `${100 * (x - share)}%`, width: `${100 * share}%`, height: '100%' });
  });
  return svg('svg', { class: 'bar', role: 'img', 'aria-label': label }, rects);
}

export const states = /** @type {const} */ (['processed', 'skipped', 'stuck', 'crawled', 'queued']);

/** @param {Status} s */
export const percent = (s) => `${Math.floor((100 * done(s)) / Math.max(1, s.found))}%`;

/** @param {Status} s */
export const progress = (s) => bar(`${percent(s)} done`, states.slice(0, -1).map((state) => [state, s[state] / Math.max(1, s.found)]));

/** The least round number that is not below n, and whose half is round too. @param {number} n */
function ceiling(n) {
  const power = 10 ** Math.floor(Math.log10(n));
  return power * ([1, 2, 4, 6].find((step) => step * power >= n) ?? 10);
}

/** @param {string} title @param {string} unit @param {number} least The lowest top, below which values are noise. @param {Series[]} series */
function chart(title, unit, least, series) {
  const { end, seconds } = period();
  const top = ceiling(Math.max(least, ...series.flatMap((s) => s.points.map(([, value]) => value))));
  const lines = series.map((s) => {
    const xy = s.points.filter(([at]) => at >= end - seconds).map(([at, value]) => [100 - (100 * (end - at)) / seconds, 100 - (100 * value) / top]);
    const d = `M${xy.map(([x, y]) => `${x.toFixed(2)} ${y.toFixed(2)}`).join('L')}`;
    return xy.length > 1 && svg('g', { class: s.tone }, svg('path', { class: 'area', d: `${d}V100H${xy[0][0]}Z` }), svg('path', { class: 'line', d }));
  });
  const legend = series.map((s) => span(`key ${s.tone}`, `${s.name} ${compact(s.points.at(-1)?.[1] ?? 0)}`));
  return card([title, ' ', aside(unit)], div('row small', legend),
    div('chart',
      div('y', [top, top / 2, 0].map((value) => span('', compact(value)))),
      svg('svg', { viewBox: '0 0 100 100', preserveAspectRatio: 'none', role: 'img', 'aria-label': `${title}, in ${unit}` },
        svg('path', { class: 'rules', d: 'M0 0H100M0 50H100M0 100H100' }), lines.reverse()),
      div('x', span('', `${duration(seconds)} ago`), span('', 'now'))));
}

/** The throughput of some crawls, beside the lag that all crawls share. @param {string[]} names */
export function activity(names) {
  const lagError = crawls()[0]?.lag_error;
  return div('pair',
    chart('Throughput', 'pages a second', 2, [
      { name: 'Finished', tone: 'processed', points: rates(names, done) },
      { name: 'Fetched', tone: 'crawled', points: rates(names, (s) => s.found - s.queued) },
    ]),
    lagError
      ? card('Lag', '', aside(`Unknown: ${lagError}`))
      : chart('Lag', 'messages', 20, ['fetcher', 'parser', 'sink'].map((group) => ({ name: capital(group), tone: group, points: lags(group) }))));
}
