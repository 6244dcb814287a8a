// The hosts with the largest backlogs.

import { get, of } from '../api.js';
import { span } from '../dom.js';
import { count, duration, rate, relative } from '../format.js';
import { aside, badge, card, clip, empty, live, sheet, table } from '../parts.js';

/** @import {Host, Place} from '../types.js' */

const limit = 50;

/** @param {Place} place */
export function hostsView({ crawl, signal }) {
  return live(signal, async () => {
    /** @type {{hosts: Host[], waiting: number}} */
    const { hosts, waiting } = await get(of(crawl, 'hosts', { limit }), signal);
    if (hosts.length === 0) return sheet(empty('No host has a backlog', 'While a crawl runs, its busiest hosts show here with their pace.'));
    const rateOr = (/** @type {number} */ perSecond, /** @type {string} */ none) => (perSecond ? rate(perSecond) : span('dim', none));
    return card(waiting > limit ? `The ${limit} longest of ${count(waiting)} backlogs` : 'Hosts', aside('A long backlog means that the site is the limit'), table(hosts, [
      ['Host', (host) => clip(host.name)],
      ['State', state],
      ['Parked', (host) => count(host.parked), 'number'],
      ['Pace', (host) => rateOr(host.pace, host.requests ? 'Unlimited' : ''), 'number'],
      ['Learned limit', (host) => rateOr(host.limit, 'None met'), 'number'],
      ['Ceiling', (host) => rateOr(host.ceiling, 'None'), 'number'],
      ['Clear in at least', (host) => host.parked > 0 && host.pace > 0 && duration(host.parked / host.pace), 'number'],
      ['Requests', (host) => count(host.requests), 'number'],
      ['Refusals', (host) => count(host.refusals), 'number'],
    ]));
  });
}

/** @param {Host} host */
function state(host) {
  if (host.paused_until) return badge('paused', `Resumes ${relative(host.paused_until)}`);
  return host.parked ? badge('running', 'Has work') : badge('idle');
}
