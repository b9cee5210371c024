# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
tests:
  - name: processes that are gone, but not for a restart
    interval: 1m
    input_series:
      - {series: 'up{job="webcrawl"}', values: 1 0 1 0x5}
      - {series: crawler_scheduler_up, values: 1 0 1 0x5}
      - {series: crawler_active_workers, values: 4 0 4 0x5}
    alert_rule_test:
      - {eval_time: 1m, alertname: CrawlerDown}
      - {eval_time: 1m, alertname: CrawlerNoScheduler}
      - {eval_time: 1m, alertname: CrawlerNoWorkers}
      - eval_time: 6m
        alertname: CrawlerDown
        exp_alerts:
          - exp_labels: {severity: critical, job: webcrawl}
            exp_annotations: {summary: "webcrawl does not answer, or refuses the token."}
      - eval_time: 6m
        alertname: CrawlerNoScheduler
        exp_alerts: [{exp_labels: {severity: critical}, exp_annotations: {summary: No scheduler is running.}}]
      - eval_time: 6m
        alertname: CrawlerNoWorkers
        exp_alerts: [{exp_labels: {severity: critical}, exp_annotations: {summary: No worker is running.}}]

  - name: low success that lasts, but no burst, skipped page or idle spider
    interval: 1m
    input_series:
      - {series: 'crawler_pages_total{spider="ailing", outcome="done"}', values: 0+90x10}
      - {series: 'crawler_pages_total{spider="ailing", outcome="retried"}', values: 0+10x10}
      - {series: 'crawler_pages_total{spider="burst", outcome="done"}', values: 0+90x10}
      - {series: 'crawler_pages_total{spider="burst", outcome="failed"}', values: 0x5 500x4}
      - {series: 'crawler_pages_total{spider="walk", outcome="done"}', values: 0+90x10}
      - {series: 'crawler_pages_total{spider="walk", outcome="skipped"}', values: 0+50x10}
      - {series: 'crawler_pages_total{spider="idle", outcome="done"}', values: 7x10}
    alert_rule_test:
      - {eval_time: 4m, alertname: CrawlerLowSuccess}
      - eval_time: 7m
        alertname: CrawlerLowSuccess
        exp_alerts:
          - exp_labels: {severity: warning, spider: ailing}
            exp_annotations: {summary: "ailing: success has been under 95% for 5 minutes."}

  - name: a backlog, but not one that is small or shrinks
    interval: 1m
    input_series:
      - {series: 'crawler_queue_size{spider="stuck"}', values: 2000+5x15}
      - {series: 'crawler_queue_size{spider="shrinking"}', values: 0 90000-100x14}
      - {series: 'crawler_queue_size{spider="small"}', values: 1000x15}
    alert_rule_test:
      - {eval_time: 9m, alertname: CrawlerBacklog}
      - eval_time: 12m
        alertname: CrawlerBacklog
        exp_alerts:
          - exp_labels: {severity: warning, spider: stuck}
            exp_annotations: {summary: "stuck: over 1,000 pages wait, and that has not shrunk for 10 minutes."}

  - name: troubles, each in one alert
    interval: 1m
    input_series:
      - {series: 'crawler_troubles{kind="run_failed"}', values: 0 1}
      - {series: 'crawler_troubles{kind="stale_data"}', values: 0 2}
      - {series: 'crawler_troubles{kind="backlog"}', values: 0 1}
    alert_rule_test:
      - {eval_time: 0m, alertname: CrawlerRunFailed}
      - {eval_time: 0m, alertname: CrawlerNeedsAttention}
      - eval_time: 1m
        alertname: CrawlerRunFailed
        exp_alerts:
          - exp_labels: {severity: critical, kind: run_failed}
            exp_annotations: {summary: A run failed or paused itself. The home page names it.}
      - eval_time: 1m
        alertname: CrawlerNeedsAttention
        exp_alerts:
          - exp_labels: {severity: warning, kind: stale_data}
            exp_annotations: {summary: The home page lists trouble of the kind stale_data.}
