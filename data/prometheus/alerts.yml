# Alerts on the figures that node_exporter's textfile collector reads from metrics.prom.
groups:
  - name: planarian
    rules:
      - alert: PlanarianNeedsAPerson
        expr: planarian_incident_needs_person == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.unit }} is down on {{ $labels.instance }}, and no repair is coming"
          description: "Run: planarian explain {{ $labels.unit }}"
      - alert: PlanarianUnitStaysDown
        expr: max without (status) (planarian_unit_status{status=~"failed|degraded"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.unit }} has been down for 15 minutes on {{ $labels.instance }}"
      - alert: PlanarianRepairsRecur
        expr: increase(planarian_repairs_total[1d]) > 5
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.unit }} keeps needing repairs on {{ $labels.instance }}"
      - alert: PlanarianCertificateExpires
        expr: planarian_certificate_expiry_timestamp_seconds - time() < 7 * 86400
        labels: {severity: warning}
        annotations:
          summary: "The certificate of {{ $labels.unit }} ends within a week"
      - alert: PlanarianIntegrityFailure
        expr: planarian_integrity_failed == 1
        labels: {severity: critical}
        annotations:
          summary: "planarian reports an Integrity failure on {{ $labels.instance }}"
      - alert: PlanarianMutationBlocked
        expr: planarian_mutation_blocked == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "planarian cannot repair anything on {{ $labels.instance }}"
      - alert: PlanarianNoticesStuck
        expr: planarian_notices_waiting > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "planarian's notices are not getting through from {{ $labels.instance }}"
      - alert: PlanarianSilent
        expr: time() - max_over_time(planarian_last_tick_timestamp_seconds[1d]) > 300
        labels: {severity: critical}
        annotations:
          summary: "planariad has stopped ticking on {{ $labels.instance }}"
