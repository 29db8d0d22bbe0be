global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: troupe
    # Only the series of each world need the token. It gives full control, so guard Prometheus's copy as well.
    # authorization: {credentials_file: /etc/prometheus/admin.token}
    static_configs:
      - targets: ["trouped:7780"]
