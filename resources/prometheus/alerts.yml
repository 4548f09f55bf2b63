# Example alerts on the metrics of `tenure serve`.
groups:
  - name: tenure
    rules:
      - alert: TenureFinding
        expr: tenure_findings > 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.program }} has a finding of the kind {{ $labels.kind }}"
          description: "On {{ $labels.instance }}, `tenure report {{ $labels.pid }}` names the culprit."
      - alert: TenureLittleHeadroom
        expr: tenure_headroom_bytes / tenure_capacity_bytes < 0.05
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The peak of {{ $labels.program }} leaves under 5% of {{ $labels.device }}"
      - alert: TenureProgramDied
        expr: tenure_process_up == 0 and max_over_time(tenure_process_up[15m]) == 1
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.program }} was killed or crashed"
          description: "On {{ $labels.instance }}, `tenure report {{ $labels.pid }}` shows its last state."
