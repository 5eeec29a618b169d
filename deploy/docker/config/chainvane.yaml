# Inside a container, listeners bind to every address. compose.yaml decides what is published.
listen: 0.0.0.0:8080
admin: { listen: 0.0.0.0:8081, token: '${CHAINVANE_ADMIN_TOKEN}' }
agents: { listen: 0.0.0.0:8082, token: '${CHAINVANE_AGENT_TOKEN}' }
dataDir: /var/lib/chainvane
pools:
  main:
    chain: asch
    nodes:
      - { name: a, url: 'http://host.docker.internal:4096' }
