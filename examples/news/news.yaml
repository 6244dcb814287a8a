name: news
feeds:
  - https://herald.example/rss.xml
  - https://ledger.example/atom.xml
sitemaps:
  - https://courier.example/sitemap.xml
schedule: {cron: "*/15 * * * *"}
revisit: new                 # feeds and sitemaps are read each time, and an article only once
scope:
  include: ['/news/']        # of a sitemap's pages; a feed's entries are always in scope
  strip_params: ['utm_*']
keep: {raw: 30d}
records:
  article:
    preset: article
