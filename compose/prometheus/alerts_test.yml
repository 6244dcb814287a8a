# promtool test rules alerts_test.yml. Each alert has a series that must fire it, and one that must not.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="trawl", role="scheduler"}', values: 1x20}
      - {series: 'up{job="trawl", role="fetcher", instance="a"}', values: 1x20}
      - {series: 'up{job="trawl", role="fetcher", instance="b"}', values: 0x20}
      - {series: 'up{job="trawl", role="parser"}', values: 1 1 stale}
      - {series: 'up{job="trawl", role="sink"}', values: 0x20}
      - {series: 'up{job="trawl", role="sweeper"}', values: 1x20}
      - {series: 'up{job="trawl", role="api"}', values: 1x20}
      - {series: 'trawl_backend_up{backend="store"}', values: 0x20}
      - {series: 'trawl_backend_up{backend="bus"}', values: 1x8 0 1x10}
      - {series: 'trawl_stage_errors_total{stage="sink"}', values: 0+12x20}
      - {series: 'trawl_stage_errors_total{stage="parser"}', values: 0+1x20}
    alert_rule_test:
      - eval_time: 10m
        alertname: TrawlRoleMissing
        exp_alerts:
          - exp_labels: {severity: critical, role: parser}
            exp_annotations: {summary: No parser is running.}
          - exp_labels: {severity: critical, role: sink}
            exp_annotations: {summary: No sink is running.}
      - eval_time: 10m
        alertname: TrawlBackendDown
        exp_alerts:
          - exp_labels: {severity: critical, backend: store}
            exp_annotations: {summary: The store does not answer. Workers wait for it.}
      - eval_time: 20m
        alertname: TrawlStageFailing
        exp_alerts:
          - exp_labels: {severity: warning, stage: sink}
            exp_annotations: {summary: The sink keeps retrying. Its log says why.}

  - interval: 1m
    input_series:
      - {series: 'trawl_lag_messages{group="parser", instance="a"}', values: 0+1000x60}
      - {series: 'trawl_lag_messages{group="parser", instance="b"}', values: 0+1000x60}
      - {series: 'trawl_lag_messages{group="sink"}', values: 90000-1000x60}
      - {series: 'trawl_lag_messages{group="fetcher"}', values: 0+10x60}
      - {series: 'trawl_crawl_running{crawl="frozen"}', values: 1x60}
      - {series: 'trawl_records{crawl="frozen", state="processed"}', values: 100x60}
      - {series: 'trawl_records{crawl="frozen", state="stuck"}', values: 10x60}
      - {series: 'trawl_crawl_running{crawl="slow"}', values: 1x60}
      - {series: 'trawl_records{crawl="slow", state="processed"}', values: 0+1x60}
      - {series: 'trawl_crawl_running{crawl="over"}', values: 0x60}
      - {series: 'trawl_records{crawl="over", state="processed"}', values: 900x60}
      - {series: 'trawl_records{crawl="over", state="stuck"}', values: 100x60}
      - {series: 'trawl_lwt_seconds_bucket{le="1.024"}', values: 0+100x20 2001+1x39}
      - {series: 'trawl_lwt_seconds_bucket{le="2.048"}', values: 0+100x60}
      - {series: 'trawl_lwt_seconds_bucket{le="+Inf"}', values: 0+100x60}
    alert_rule_test:
      - eval_time: 60m
        alertname: TrawlLagGrowing
        exp_alerts:
          - exp_labels: {severity: warning, group: parser}
            exp_annotations: {summary: The parser group is falling behind. Run trawl advise.}
      - eval_time: 60m
        alertname: TrawlCrawlStalled
        exp_alerts:
          - exp_labels: {severity: warning, crawl: frozen}
            exp_annotations: {summary: Crawl frozen has work and finishes none. Run trawl status frozen.}
      - eval_time: 60m
        alertname: TrawlManyStuck
        exp_alerts:
          - exp_labels: {severity: warning, crawl: over}
            exp_annotations: {summary: Over 5% of crawl over is stuck. Run trawl urls over --state stuck.}
      - eval_time: 20m
        alertname: TrawlStoreSlow
      - eval_time: 60m
        alertname: TrawlStoreSlow
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Cassandra takes over a second for many conditional writes. More workers will not help.}
