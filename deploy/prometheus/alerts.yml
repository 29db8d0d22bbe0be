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

      - alert: TroupeSheddingLoad
        expr: rate(troupe_ticks_shed_total[1m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps up only by writing to its clients less often. Give it more threads."

      - alert: TroupeTickNearlyFull
        expr: rate(troupe_tick_duration_seconds_sum[5m]) > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} spends over 80% of its time in ticks."

      # Over all servers, since a fleet fills one before it starts on the next.
      - alert: TroupeNearlyFull
        expr: sum by (job) (troupe_clients) / sum by (job) (troupe_clients_max) > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Over 90% of all seats are taken."

      - alert: TroupeSavesFailing
        expr: increase(troupe_saves_total{result="failed"}[15m]) > 0
          or (troupe_saves_total{result="failed"} > 0 unless troupe_saves_total{result="failed"} offset 15m)
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} could not save, so a crash would lose play. The log says why; the disk may be full."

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

      # Agones replaces a Pod that fails, so no instance restarts. This needs the metrics of its controller.
      - alert: TroupeFleetCrashing
        expr: sum by (fleet_name) (increase(agones_gameservers_total{type="Unhealthy"}[15m])) > 2
        labels: {severity: critical}
        annotations:
          summary: "More than two servers of the fleet {{ $labels.fleet_name }} have failed in 15 minutes."

      - alert: TroupePlayerStoreDown
        expr: troupe_player_store_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach its player store, so logins fail and play is not saved."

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
