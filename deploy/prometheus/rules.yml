groups:
  - name: wakeline-agents
    rules:
      - alert: AgentFailing
        expr: |
          sum by (job, agent) (increase(wakeline_runs_total{status=~"error|incomplete"}[15m]))
            / (sum by (job, agent) (increase(wakeline_runs_total[15m])) >= 10) > 0.2
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of {{ $labels.agent }}'s runs are failing."

      - alert: AgentSlow
        expr: |
          histogram_quantile(0.95, sum by (le, job, agent) (rate(wakeline_run_duration_seconds_bucket[15m])))
            > 3 * histogram_quantile(0.95, sum by (le, job, agent) (rate(wakeline_run_duration_seconds_bucket[1d] offset 1h)))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.agent }}'s p95 duration is over three times that of the day before."

      - alert: AgentSpendSurging
        expr: |
          (sum by (job, agent) (increase(wakeline_cost_usd_total[1h])) > 1)
            > 5 * sum by (job, agent) (increase(wakeline_cost_usd_total[1d] offset 1h)) / 24
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.agent }} spent over five times its usual hourly amount in the last hour."

      - alert: ModelUnpriced
        expr: sum by (job, model) (increase(wakeline_unpriced_calls_total[1h])) > 0
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.model }} has no price, so costs and budgets leave it out."

  - name: wakeline-platform
    rules:
      - alert: WakelineDown
        expr: up{job="wakeline"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Wakeline does not answer. Run `wakeline doctor`."

      - alert: WakelineIngestBehind
        expr: wakeline_platform_inbox_age_seconds > 60
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Spans have waited {{ $value | humanizeDuration }} for a worker."

      - alert: WakelineBatchesSetAside
        expr: wakeline_platform_inbox_batches{state="failed"} > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} batches kept failing and were set aside. The Ingest page gives the reasons."

      - alert: WakelineAlertsUndelivered
        expr: wakeline_platform_outbox_age_seconds > 900
        labels: {severity: warning}
        annotations:
          summary: "An alert has waited {{ $value | humanizeDuration }} to be delivered."
