# Every web process reports on the whole cluster, so name one address: the one that users open.
rule_files: [alerts.yml]
scrape_configs:
  - job_name: webcrawl
    scrape_interval: 30s
    authorization:
      credentials_file: webcrawl.token  # webcrawl token prometheus --role viewer > webcrawl.token
    static_configs:
      - targets: ["127.0.0.1:8000"]
