# kubectl create secret generic chainvane \
#   --from-literal=CHAINVANE_AGENT_TOKEN=... --from-literal=CHAINVANE_ADMIN_TOKEN=...
# kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [balancer.yaml, nodes.yaml]
configMapGenerator:
  - name: chainvane
    files: [chainvane.yaml]
    # The balancer reloads a changed file by itself, so its pod need not be replaced.
    options: { disableNameSuffixHash: true }
# No images are published. Name your own builds here.
images:
  - { name: chainvane, newName: registry.example/chainvane, newTag: 0.1.0 }
  - { name: chainvane-agent, newName: registry.example/chainvane-agent, newTag: 0.1.0 }
  - { name: asch, newName: registry.example/asch, newTag: 1.5.0 }
