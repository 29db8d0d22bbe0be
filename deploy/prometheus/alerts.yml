groups:
  - name: troupe
    rules:
      - alert: TroupeDown
        expr: up{job="troupe"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer. The admin API shares the tick's thread, so the game may hang."

      - alert: TroupeFallingBehind
        expr: rate(troupe_ticks_skipped_total[1m]) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} skips ticks, so game time runs slow. See troupe_tick_phase_seconds_total."

      - alert: TroupeTickNearlyFull
        expr: rate(troupe_tick_duration_seconds_sum[5m]) > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} spends over 80% of its time in ticks."

      - alert: TroupeNearlyFull
        expr: troupe_clients / troupe_clients_max > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has filled over 90% of server.max_clients."

      - alert: TroupePacketLoss
        expr: rate(troupe_lost_packets_total[5m])
          / (rate(troupe_lost_packets_total[5m]) + rate(troupe_delivered_packets_total[5m])) > 0.05
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} loses over 5% of its packets to clients."

      - alert: TroupeOverBudget
        expr: rate(troupe_deferred_updates_total[5m]) > rate(troupe_updates_total[5m])
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} defers more updates than it sends. See net.rate_max and troupe_class_sent_bytes_total."

      - alert: TroupeRestarting
        expr: changes(process_start_time_seconds{job="troupe"}[15m]) > 2
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has restarted more than twice in 15 minutes."

      - alert: TroupeReloadRefused
        expr: increase(troupe_reloads_total{result="refused"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refused a reload, and runs on its old settings. The log says why."

      - alert: TroupeGameMistake
        expr: increase(troupe_oversized_values_total[15m]) > 0 or increase(troupe_unannounced_writes_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has values that cannot replicate. The log names them."
