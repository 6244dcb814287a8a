// The pieces that views are made of.

import { poll, search } from './api.js';
import { byID, div, h, show, span } from './dom.js';
import { capital } from './format.js';

/** @import {Child} from './dom.js' */
/** @import {Query} from './api.js' */

/** The dashboard's address for a crawl's view. @param {string} crawl @param {string} view @param {Query} query */
export const route = (crawl, view = 'overview', query = {}) => `#/crawls/${encodeURIComponent(crawl)}/${view}${search(query)}`;

/** @param {string} tone @param {string} text */
export const badge = (tone, text = capital(tone)) => span(`badge ${tone}`, text);

/** @param {Child} title @param {Child} aside @param {Child[]} body */
export const card = (title, aside, ...body) =>
  h('section', { class: 'card' }, Boolean(title) && h('header', { class: 'row spread' }, h('h2', {}, title), aside), ...body);

/** @param {Child[]} body */
export const sheet = (...body) => card('', '', ...body);

/** @param {string} title @param {string} text @param {Child[]} more */
export const empty = (title, text, ...more) => div('empty', h('h2', {}, title), h('p', {}, text), ...more);

/** @param {Child[]} text */
export const aside = (...text) => span('dim small', ...text);

/** @param {unknown} error */
const sentence = (error) => capital(error instanceof Error ? error.message : String(error));

/** @param {unknown} error */
export const failure = (error) => h('p', { class: 'message stuck', role: 'alert' }, sentence(error));

/** Lists the labels that have a value. @param {string} classes @param {[Child, Child][]} pairs */
export function terms(classes, pairs) {
  const items = pairs.filter(([, value]) => value).map(([label, value]) => [h('dt', {}, label), h('dd', {}, value)]);
  return h('dl', { class: classes }, classes === 'figures' ? items.map((item) => div('', item)) : items);
}

/** @template T @param {T[]} items @param {[heading: string, cell: (item: T) => Child, classes?: string][]} columns */
export function table(items, columns) {
  const head = columns.map(([heading, , classes]) => h('th', { class: classes, scope: 'col' }, heading));
  const rows = items.map((item) => h('tr', {}, columns.map(([, cell, classes]) => h('td', { class: classes }, cell(item)))));
  return div('scroll', h('table', {}, h('thead', {}, h('tr', {}, head)), h('tbody', {}, rows)));
}

/** Shows one line of a text, and more of it on hover. @param {string} text */
export const clip = (text) => h('span', { class: 'clip', title: text.length > 30 && text.slice(0, 2000) }, text.slice(0, 300));

/** Links to what trawl holds of a URL. @param {string} crawl @param {string} url */
export const pageLink = (crawl, url) => h('a', { class: 'clip', title: url, href: route(crawl, 'page', { url }) }, url.replace(/^https?:\/\//, ''));

/** Links to the web, if that is where url points. @param {string} url @param {Child} text */
export const outLink = (url, text) => (/^https?:\/\//i.test(url) ? h('a', { href: url, target: '_blank', rel: 'noreferrer' }, text) : text);

let toastTimer = 0;

/** @param {string} text @param {boolean} failed */
export function toast(text, failed = false) {
  const box = Object.assign(byID('toast'), { textContent: text, className: failed ? 'failed' : '' });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => box.replaceChildren(), failed ? 10_000 : 4000);
}

/** A button that does one thing at a time, and says what came of it. @param {string} label @param {() => Promise<string|void>} act @param {string} [classes] */
export function action(label, act, classes) {
  const onclick = async (/** @type {Event} */ event) => {
    const button = /** @type {HTMLButtonElement} */ (event.currentTarget);
    button.disabled = true;
    try {
      const said = await act();
      if (said) toast(said);
    } catch (error) {
      toast(sentence(error), true);
    }
    button.disabled = false;
  };
  return h('button', { type: 'button', class: classes, onclick }, label);
}

/** @param {string} classes @param {() => unknown} submit @param {Child[]} children */
export const form = (classes, submit, ...children) =>
  h('form', { class: classes, onsubmit: (event) => (event.preventDefault(), submit()) }, ...children);

/** @param {string} label @param {[value: string, text: string][]} options @param {string} current @param {(value: string) => unknown} choose */
export function chooser(label, options, current, choose) {
  /** @type {HTMLSelectElement} */
  const select = h('select', { onchange: () => choose(select.value) }, options.map(([value, text]) => h('option', { value, selected: value === current }, text)));
  return h('label', {}, label, select);
}

/** @param {Element} box @param {() => Promise<Child>} render */
export const load = async (box, render) => show(box, await render().catch(failure));

/** A box that is drawn once. @param {() => Promise<Child>} render */
export function once(render) {
  const box = div('stack', aside('Loading…'));
  load(box, render);
  return box;
}

/** A box that is drawn again every few seconds. @param {AbortSignal} signal @param {() => Promise<Child>} render */
export function live(signal, render) {
  const box = div('stack', aside('Loading…'));
  poll(signal, 2000, () => load(box, render));
  return box;
}
