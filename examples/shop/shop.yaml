name: shop
seeds: [https://shop.example/]
schedule: {cron: "0 6 * * *", timezone: Europe/London, deadline: 20h}
scope:
  exclude: ['[?&](sort|order)=']  # every sort order is the same catalogue again
  strip_params: [ref, 'utm_*']
follow:
  - {css: nav.departments a}      # a rule for every page, so that no other link is followed
  - {match: '/category/', css: .toolbar a, same_depth: true}
  - {match: '/category/', css: .grid a, carry: {category: {css: h1}}}
politeness: {rate: 10/s}
keep: {age: 400d}
records:
  product:
    match: '/p/'
    key: [sku]                    # a product stays itself when its address changes
    fields:
      sku:        {css: .sku, regex: 'SKU (\S+)', required: true}
      name:       {css: h1, required: true}
      category:   {carried: category}
      price:      {css: .price, type: decimal, required: true}
      stock:      {css: .stock, type: int}
