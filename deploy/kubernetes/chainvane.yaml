listen: 0.0.0.0:8080
admin: { listen: 0.0.0.0:8081, token: '${CHAINVANE_ADMIN_TOKEN}' }
agents: { listen: 0.0.0.0:8082, token: '${CHAINVANE_AGENT_TOKEN}' }
dataDir: /var/lib/chainvane/data
pools:
  main:
    chain: asch
    nodes:
      - { name: asch-0, url: 'http://asch-0.asch:4096' }
      - { name: asch-1, url: 'http://asch-1.asch:4096' }
      - { name: asch-2, url: 'http://asch-2.asch:4096' }
