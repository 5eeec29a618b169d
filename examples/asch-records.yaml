# An Asch chain whose side chain holds medical records. See docs/asch.md.
listen: 127.0.0.1:8080
agents:
  token: ${CHAINVANE_AGENT_TOKEN}

pools:
  main:
    chain: asch
    sideChains: [records]
    routes:
      - { match: 'POST /api/chains/records/search', kind: read }
      - { match: '/api/chains/records/export', kind: deny }
    nodes:
      - { name: a, url: 'http://127.0.0.1:4096' }
      - { name: b, url: 'http://127.0.0.1:4196' }
      - { name: c, url: 'http://127.0.0.1:4296' }

clients:
  - name: ward
    key: ${WARD_KEY}
  - name: research
    key: ${RESEARCH_KEY}
    readOnly: true
    allow: ['GET /api/chains/records/reports/*']
    rateLimit: { requests: 600, per: 1m }

audit:
  file: ./chainvane-data/audit.log
  key: ${CHAINVANE_AUDIT_KEY}
