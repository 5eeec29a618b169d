# chainvane_condition holds what status and the dashboard show, so the three always agree.
groups:
  - name: chainvane
    rules:
      - alert: ChainvaneBalancerDown
        expr: up{job="chainvane"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The balancer at {{ $labels.instance }} cannot be scraped.
          description: Check that it runs, and that Prometheus has the admin token.

      - alert: ChainvaneLedgerNotServing
        expr: max without (kind, severity) (chainvane_condition{kind="not-serving"})
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Reads of {{ $labels.pool }}/{{ $labels.ledger }} are not being answered.
          description: '`chainvane status` says why, and gives the state of each node.'

      - alert: ChainvaneRequestsFailing
        expr: |
          max without (kind, severity) (chainvane_condition{kind="failing", node=""})
            and ignoring (ledger) rate(chainvane_request_failures_total[5m]) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Over 2% of the reads or writes of {{ $labels.pool }}/{{ $labels.ledger }} fail.
          description: The dashboard lists the failed requests, and explains each.

      - alert: ChainvaneLedgerSlow
        expr: max without (kind, severity) (chainvane_condition{kind="slow", node=""})
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Clients of {{ $labels.pool }}/{{ $labels.ledger }} wait far longer than usual.
          description: The dashboard lists the slow requests, and shows which hosts are busy.

      - alert: ChainvaneNoWriter
        expr: max without (kind, severity) (chainvane_condition{kind="no-writer"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No node can get a write to {{ $labels.pool }}/{{ $labels.ledger }} into a block.
          description: Writes are refused. Bring the forger back, or promote a follower.

      - alert: ChainvaneWriteLost
        expr: max without (kind, severity) (chainvane_condition{kind="write-lost"})
        labels: { severity: critical }
        annotations:
          summary: An acknowledged write to {{ $labels.pool }} will not reach a block.
          description: '`chainvane writes` names it and its client, who must send it again.'

      - alert: ChainvaneWritesStuck
        expr: |
          min_over_time(chainvane_writes_pending[15m]) > 0
            and increase(chainvane_writes_confirmed_total[15m]) == 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: No pending write to {{ $labels.pool }} has been confirmed for 15 minutes.
          description: Run `chainvane doctor`. On a chain with slow blocks, lengthen the spans of this rule.

      - alert: ChainvaneChainHalted
        expr: max without (kind, severity) (chainvane_condition{kind="halted"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.pool }}/{{ $labels.ledger }} has stopped making blocks.'
          description: Either the chain has stopped, or every node has lost touch with it.

      # A series is born at 1, which increase() alone would miss.
      - alert: ChainvaneWriteOutcomeUnknown
        expr: |
          sum without (route) (
            increase(chainvane_requests_total{outcome="outcome-unknown"}[10m]) > 0
            or
            (chainvane_requests_total{outcome="outcome-unknown"} unless chainvane_requests_total offset 10m)
          )
        labels: { severity: warning }
        annotations:
          summary: A write to {{ $labels.pool }} may or may not have reached a node.
          description: It was not sent again. The client must look it up before repeating it.

      - alert: ChainvaneServedBlocksReversed
        expr: increase(chainvane_ledger_reversals_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.pool }}/{{ $labels.ledger }} gave up blocks that it had served.'
          description: Clients may have read data that no longer exists. The timeline says why.

      - alert: ChainvaneDisagreement
        expr: max without (kind, severity) (chainvane_condition{kind="disagreement"})
        labels: { severity: critical }
        annotations:
          summary: Nodes of {{ $labels.pool }} gave different answers at one block.
          description: Some copy of the data has been altered. The timeline names the nodes and the route.

      - alert: ChainvaneNodeQuarantined
        expr: max without (kind, severity) (chainvane_condition{kind="quarantined"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.node }} still gives an answer that the other nodes contradict.'
          description: It gets no traffic. Keep its database as evidence, and then resync it.

      - alert: ChainvaneSingleCopy
        expr: max without (kind, severity) (chainvane_condition{kind="single-copy"})
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: One node alone holds the served height of {{ $labels.pool }}/{{ $labels.ledger }}.
          description: Reads will be refused if it fails.

      - alert: ChainvaneNodeOffChain
        expr: max without (kind, severity) (chainvane_condition{kind=~"forked|wrong-network|absurd-height|uncorroborated"})
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.node }} is not on the chain that is served.'
          description: It gets no traffic for that ledger, and may need a resync.

      - alert: ChainvaneNodeUnavailable
        expr: |
          max without (kind, severity, ledger) (
            chainvane_condition{kind=~"down|frozen|behind|booting|syncing|resting|failing|slow|throttled", node!=""}
          )
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.node }} has not served well for ten minutes.'
          description: '`chainvane status` says why. Drain a node that is down on purpose.'

      - alert: ChainvaneNodeBusy
        expr: max without (kind, severity) (chainvane_condition{kind="busy"})
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The host of {{ $labels.node }} has had no headroom for 15 minutes.
          description: Its page on the dashboard shows whether our traffic or other work fills it.

      - alert: ChainvaneNodeMemoryRising
        expr: max without (kind, severity) (chainvane_condition{kind="memory"})
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The memory of {{ $labels.node }} is heading for its limit.
          description: '`chainvane plan` says when. Drain and restart it before then.'

      - alert: ChainvaneBudgetRunningOut
        expr: max without (kind, severity) (chainvane_condition{kind="budget"})
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.node }} has used most of its requests for today.'
          description: Once they are spent, it gets none until midnight UTC.

      - alert: ChainvaneAgentSilent
        expr: max without (kind, severity) (chainvane_condition{kind="agent-silent"})
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The agent of {{ $labels.node }} has stopped reporting.
          description: The node is routed by latency alone.

      - alert: ChainvaneNodeAnomaly
        expr: max without (kind, severity) (chainvane_condition{kind="anomaly"})
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: A detector is taking traffic from {{ $labels.node }}.
          description: '`chainvane status` describes the anomaly.'

      - alert: ChainvaneModuleWarning
        expr: max without (kind, severity) (chainvane_condition{kind="module-warning"})
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: A health module cannot fully watch {{ $labels.node }}.
          description: '`chainvane status` says why, such as a log whose times cannot be read.'

      - alert: ChainvaneHeadroomShortage
        expr: max without (kind, severity) (chainvane_condition{kind="headroom"})
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.pool }} is expected to run short of headroom in the coming hours.'
          description: '`chainvane plan` says how many nodes it needs.'

      - alert: ChainvaneClientLimited
        expr: rate(chainvane_client_limited_total[5m]) / rate(chainvane_client_requests_total[5m]) > 0.1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value | humanizePercentage }} of the requests of {{ $labels.client }} are over its limits.'
          description: Other clients are not affected. Raise its rateLimit, or have it ask for less.

      - alert: ChainvaneModuleDown
        expr: chainvane_module_up == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The health module {{ $labels.module }} is not running.
          description: Routing goes on without it. `chainvane status` says why.

      - alert: ChainvaneBalancerProblem
        expr: chainvane_problems > 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: The balancer at {{ $labels.instance }} has a fault of its own.
          description: '`chainvane status` names it, such as a failed reload or a full disk.'

      - alert: ChainvaneBalancerPaused
        expr: increase(chainvane_paused_seconds_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: The balancer at {{ $labels.instance }} did not run for some seconds.
          description: Look at its host for swapping, a CPU limit or a migration. The nodes are not to blame.

      - alert: ChainvaneBalancerSaturated
        expr: rate(chainvane_event_loop_busy_seconds_total[5m]) > 0.85
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The balancer at {{ $labels.instance }} is nearly out of CPU.
          description: It serves requests on one thread. Add another balancer.
