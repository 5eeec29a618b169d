# Scales the nodes ahead of demand, with KEDA and a Prometheus that scrapes the balancer.
# To use it, add this file to kustomization.yaml, delete `replicas` from nodes.yaml, and let the
# balancer find new nodes by replacing `nodes` in chainvane.yaml with:
#   discover: { url: 'http://_http._tcp.asch.default.svc.cluster.local' }
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: { name: asch }
spec:
  scaleTargetRef: { kind: StatefulSet, name: asch }
  # A block is served once two nodes hold it, and a third lets one fail. Scaling down removes the
  # highest ordinals, so keep forgers under this number.
  minReplicaCount: 3
  maxReplicaCount: 12
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # A node takes long to sync, so a short lull is not worth stopping one.
        scaleDown: { stabilizationWindowSeconds: 3600 }
  triggers:
    - type: prometheus
      metricType: AverageValue
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        # Choose a lead longer than a new node takes to sync. The added 1 is a spare node.
        query: max(chainvane_plan_nodes_needed{pool="main",lead="2h"}) + 1
        threshold: '1'
        # While there is no plan, the pool stays as it is.
        ignoreNullValues: 'false'
