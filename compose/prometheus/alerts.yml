# Every process reports the same records, lag and crawls, hence max and not sum.
groups:
  - name: trawl
    rules:
      # A replica that has stopped leaves DNS, so its series vanish. One that hangs stays, and is down.
      - alert: TrawlRoleMissing
        expr: >
          absent(up{role="scheduler"}) or absent(up{role="fetcher"}) or absent(up{role="parser"})
          or absent(up{role="sink"}) or absent(up{role="sweeper"}) or absent(up{role="api"})
          or max by (role) (up{job="trawl"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No {{ $labels.role }} is running.

      - alert: TrawlBackendDown
        expr: min by (backend) (trawl_backend_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The {{ $labels.backend }} does not answer. Workers wait for it.

      - alert: TrawlStageFailing
        expr: sum by (stage) (rate(trawl_stage_errors_total[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.stage }} keeps retrying. Its log says why.

      - alert: TrawlLagGrowing
        expr: max by (group) (trawl_lag_messages) > 10000 and deriv(max by (group) (trawl_lag_messages)[15m:1m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.group }} group is falling behind. Run trawl advise.

      - alert: TrawlCrawlStalled
        expr: >
          max by (crawl) (trawl_crawl_running) == 1
          and changes(sum by (crawl) (max by (crawl, state) (trawl_records{state=~"processed|skipped|stuck"}))[30m:1m]) == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Crawl {{ $labels.crawl }} has work and finishes none. Run trawl status {{ $labels.crawl }}.

      - alert: TrawlManyStuck
        expr: >
          max by (crawl) (trawl_records{state="stuck"})
          > 10 + 0.05 * sum by (crawl) (max by (crawl, state) (trawl_records))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of crawl {{ $labels.crawl }} is stuck. Run trawl urls {{ $labels.crawl }} --state stuck.

      - alert: TrawlStoreSlow
        expr: histogram_quantile(0.9, sum by (le) (rate(trawl_lwt_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Cassandra takes over a second for many conditional writes. More workers will not help.
