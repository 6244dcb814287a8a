global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: trawl
    # Docker's DNS gives an address for each replica of a service.
    dns_sd_configs:
      - names: [scheduler, fetcher, parser, sink, sweeper, api]
        type: A
        port: 8700
        refresh_interval: 15s
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: role
