groups:
  - name: webcrawl
    rules:
      - alert: CrawlerDown
        expr: up{job="webcrawl"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "webcrawl does not answer, or refuses the token."}
      - alert: CrawlerNoScheduler
        expr: crawler_scheduler_up == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No scheduler is running."}
      - alert: CrawlerNoWorkers
        expr: crawler_active_workers == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No worker is running."}
      - alert: CrawlerLowSuccess
        expr: |
          sum without (outcome) (rate(crawler_pages_total{outcome="done"}[2m]))
            / sum without (outcome) (rate(crawler_pages_total{outcome!="skipped"}[2m])) < 0.95
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.spider }}: success has been under 95% for 5 minutes."}
      - alert: CrawlerBacklog
        expr: crawler_queue_size > 1000 and crawler_queue_size >= crawler_queue_size offset 1m
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.spider }}: over 1,000 pages wait, and that has not shrunk for 10 minutes."}
      # webcrawl judges these itself, since they depend on each spider's checks, schedules and outputs.
      - alert: CrawlerRunFailed
        expr: crawler_troubles{kind=~"run_failed|run_stopped"} > 0
        labels: {severity: critical}
        annotations: {summary: "A run failed or paused itself. The home page names it."}
      - alert: CrawlerNeedsAttention
        expr: crawler_troubles{kind!~"run_failed|run_stopped|low_success|backlog"} > 0
        labels: {severity: warning}
        annotations: {summary: "The home page lists trouble of the kind {{ $labels.kind }}."}
