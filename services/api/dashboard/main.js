// The frame: signing in, and choosing the view that the address names.

import { Refusal, get, poll } from './api.js';
import { byID, h, show } from './dom.js';
import { refresh } from './feed.js';
import { route } from './parts.js';
import { crawlView } from './views/crawl.js';
import { crawlsView } from './views/crawls.js';
import { signInView } from './views/signin.js';
import { newCrawlView } from './views/spec.js';

const main = /** @type {HTMLElement} */ (document.querySelector('main'));
let leave = new AbortController();
/** @type {'loading'|'locked'|'open'} */
let state = 'loading';

function navigate() {
  if (state !== 'open') return;
  leave.abort();
  leave = new AbortController();
  const [path, ...query] = location.hash.slice(2).split('?');
  const [section, name, tab = 'overview'] = path.split('/');
  const crawl = section === 'crawls' ? name : ''; // a crawl's name needs no escapes
  const place = { crawl, query: new URLSearchParams(query.join('?')), signal: leave.signal };
  document.title = crawl ? `${crawl} · trawl` : 'trawl';
  show(byID('trail'), h('a', { href: '#/' }, 'Crawls'), crawl && h('a', { href: route(crawl) }, crawl));
  main.replaceChildren(crawl ? crawlView(place, tab) : section === 'new' ? newCrawlView() : crawlsView(place));
}

async function connect() {
  try {
    await refresh();
    if (state !== 'open') {
      const { version, cluster } = await get('info');
      show(byID('process'), `${cluster ? 'Cluster' : 'Embedded store'} · ${version}`);
      state = 'open';
      navigate();
    }
    show(byID('outage'));
  } catch (error) {
    if (error instanceof Refusal && error.status === 401) {
      state = 'locked';
      leave.abort();
      main.replaceChildren(signInView(connect));
      main.querySelector('input')?.focus();
    } else {
      show(byID('outage'), error instanceof Refusal ? error.message : 'trawl does not answer, so what you see may be out of date. Trying again…');
    }
  }
}

addEventListener('hashchange', navigate);
poll(new AbortController().signal, 1000, async () => (state === 'locked' ? undefined : connect()));
