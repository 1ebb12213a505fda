groups:
  - name: graft
    rules:
      - alert: GraftWorkerDown
        expr: up{job="graft"} == 0 or graft_ready == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The worker {{ $labels.instance }} is down or not ready

      - alert: GraftConnectorFailed
        expr: max by (connector) (graft_connector_state{state="FAILED"}) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Connector {{ $labels.connector }} has failed
          description: "`graft status` shows the cause."

      # Over a range, since a task that restarts by itself is not FAILED at every scrape.
      - alert: GraftTaskFailed
        expr: max by (connector, task) (avg_over_time(graft_task_state{state="FAILED"}[2m])) > 0.5
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Task {{ $labels.task }} of connector {{ $labels.connector }} has failed
          description: "`graft status` shows the cause."

      - alert: GraftTaskWaiting
        expr: max by (connector, task) (graft_task_waiting) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Task {{ $labels.task }} of connector {{ $labels.connector }} waits for a server or a topic
          description: Nothing is lost, and it goes on by itself. `graft status` shows what it waits for.

      - alert: GraftFallingBehind
        expr: |
          sum by (connector) (graft_task_lag_records) > 10000
          and sum by (connector) (deriv(graft_task_lag_records[10m])) >= 0
          and max by (connector) (graft_connector_state{state="RUNNING"}) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Connector {{ $labels.connector }} is {{ $value }} records behind, and not catching up

      - alert: GraftBadRecords
        expr: sum by (connector) (increase(graft_task_bad_records_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Connector {{ $labels.connector }} has met bad records
          description: "`graft dlq list` shows them, and `graft dlq replay` takes them again after a fix."

      - alert: GraftUnmatchedChanges
        expr: sum by (connector) (increase(graft_task_unmatched_changes_total[15m])) > 0
        labels: {severity: info}
        annotations:
          summary: Changes of connector {{ $labels.connector }} matched nothing in the graph

      # Not an increase: the loss is found as a task starts, often before its first scrape.
      - alert: GraftRecordsLost
        expr: sum by (connector) (graft_task_records_lost_to_retention_total) > 0
        labels: {severity: critical}
        annotations:
          summary: Kafka deleted {{ $value }} records before connector {{ $labels.connector }} read them
          description: This ends when the task is restarted.
