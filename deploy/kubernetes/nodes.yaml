# Nodes with the agent as a sidecar. The "node" container stands for your own, with its storage.
apiVersion: v1
kind: Service
metadata: { name: asch }
spec:
  clusterIP: None
  # The balancer judges readiness itself.
  publishNotReadyAddresses: true
  selector: { app: asch }
  ports: [{ name: http, port: 4096 }]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: asch }
spec:
  serviceName: asch
  replicas: 3
  selector: { matchLabels: { app: asch } }
  template:
    metadata: { labels: { app: asch } }
    spec:
      automountServiceAccountToken: false
      # A sidecar cannot see its neighbour's cgroup, but this lets it see its processes.
      shareProcessNamespace: true
      containers:
        - name: node
          image: asch
          # Kubernetes turns $$$$ into the shell's $$.
          command: [sh, -c, 'echo $$$$ > /run/node/pid && exec node app.js']
          ports: [{ name: http, containerPort: 4096 }]
          resources: { limits: { cpu: '1', memory: 2Gi } }
          volumeMounts: [{ name: run, mountPath: /run/node }]
        - name: agent
          image: chainvane-agent
          args:
            - --balancer=ws://chainvane-0.chainvane-pods:8082
            - --node=$(POD_NAME)
            - --pid-file=/run/node/pid
            - --cores=1
            - --memory-mb=$(NODE_MEMORY_MB)
          env:
            - name: CHAINVANE_AGENT_TOKEN
              valueFrom: { secretKeyRef: { name: chainvane, key: CHAINVANE_AGENT_TOKEN } }
            - name: POD_NAME
              valueFrom: { fieldRef: { fieldPath: metadata.name } }
            - name: NODE_MEMORY_MB
              valueFrom:
                resourceFieldRef: { containerName: node, resource: limits.memory, divisor: 1Mi }
          resources:
            requests: { cpu: 20m, memory: 72Mi }
            limits: { memory: 256Mi }
          securityContext:
            runAsNonRoot: true
            # Not the node's user, so that the agent cannot read the node's files or memory.
            runAsUser: 65532
            runAsGroup: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
          volumeMounts: [{ name: run, mountPath: /run/node, readOnly: true }]
      volumes: [{ name: run, emptyDir: {} }]
