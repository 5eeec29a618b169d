apiVersion: v1
kind: Service
metadata: { name: chainvane }
spec:
  selector: { app: chainvane }
  ports: [{ name: clients, port: 8080 }]
---
# Agents and operators must reach the balancer even while no node can serve.
apiVersion: v1
kind: Service
metadata: { name: chainvane-pods }
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app: chainvane }
  ports: [{ name: admin, port: 8081 }, { name: agents, port: 8082 }]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: chainvane }
spec:
  serviceName: chainvane-pods
  # With more, set cluster.url and give each agent one --balancer for each pod.
  replicas: 1
  selector: { matchLabels: { app: chainvane } }
  template:
    metadata: { labels: { app: chainvane } }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 75
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: balancer
          image: chainvane
          envFrom: [{ secretRef: { name: chainvane } }]
          ports:
            - { name: clients, containerPort: 8080 }
            - { name: admin, containerPort: 8081 }
            - { name: agents, containerPort: 8082 }
          livenessProbe: { httpGet: { path: /healthz, port: admin }, timeoutSeconds: 5 }
          readinessProbe: { httpGet: { path: /readyz, port: admin }, periodSeconds: 2 }
          resources:
            requests: { cpu: 500m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/chainvane, readOnly: true }
            - { name: data, mountPath: /var/lib/chainvane }
      volumes: [{ name: config, configMap: { name: chainvane } }]
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 2Gi } }
