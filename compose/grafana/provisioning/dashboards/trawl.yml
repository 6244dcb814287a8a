apiVersion: 1
providers:
  - name: trawl
    type: file
    options: {path: /etc/grafana/dashboards}
