global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: graft
    # Every worker, since each reports the tasks that it runs.
    static_configs:
      - targets: ["127.0.0.1:8083"]
