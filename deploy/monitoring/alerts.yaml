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
        expr: chainvane_ledger_serving == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Reads of {{ $labels.pool }}/{{ $labels.ledger }} are being refused.
          description: No usable node holds the served height. `chainvane status` gives the state of each.

      - alert: ChainvaneRequestsFailing
        expr: |
          rate(chainvane_request_failures_total[5m])
            / sum without (route, outcome) (rate(chainvane_requests_total[5m])) > 0.02
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: '{{ $value | humanizePercentage }} of requests to {{ $labels.pool }} fail.'
          description: Give the x-request-id of a failed request to `chainvane explain`.

      - alert: ChainvaneChainHalted
        expr: chainvane_ledger_idle_blocks > 12
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.pool }}/{{ $labels.ledger }} has had no new block for over 12 block times.'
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

      - alert: ChainvaneSingleCopy
        expr: |
          max_over_time(chainvane_ledger_holders[5m]) == 1
            and count without (node, state) (chainvane_node_state) > 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: One node alone holds the served height of {{ $labels.pool }}/{{ $labels.ledger }}.
          description: Reads will be refused if it fails.

      - alert: ChainvaneNodeOffChain
        expr: chainvane_node_state{state=~"forked|wrong-network|absurd-height"}
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.node }} is {{ $labels.state }} on {{ $labels.ledger }}.'
          description: It gets no traffic for that ledger, and may need a resync.

      - alert: ChainvaneNodeUnavailable
        expr: |
          sum without (state) (
            chainvane_node_state{state=~"down|frozen|behind|booting|syncing|resting"}
          )
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.node }} has not served {{ $labels.ledger }} for ten minutes.'
          description: '`chainvane status` says why. Drain a node that is down on purpose.'

      - alert: ChainvaneAgentSilent
        expr: chainvane_node_agent_up == 0 and max_over_time(chainvane_node_agent_up[1d]) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The agent of {{ $labels.node }} has stopped reporting.
          description: The node is routed by latency alone.

      - alert: ChainvaneNodeAnomaly
        expr: chainvane_node_anomalies > 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: A detector reports an anomaly on {{ $labels.node }}.
          description: '`chainvane status` describes it.'

      - alert: ChainvaneHeadroomShortage
        expr: chainvane_pool_headroom_shortage == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.pool }} is expected to run short of headroom within six hours.'
          description: Add a node, or move other work away.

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

      - alert: ChainvaneBalancerSaturated
        expr: rate(chainvane_event_loop_busy_seconds_total[5m]) > 0.85
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The balancer at {{ $labels.instance }} is nearly out of CPU.
          description: It serves requests on one thread. Add another balancer.
