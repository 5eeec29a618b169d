# Lisk SDK 5 (Lisk Core 3) with its HTTP API plugin. Add the balancer's address to the plugin's
# whiteList.
pools:
  main:
    chain: rest
    blockTime: 10s
    nodes:
      - { name: a, url: 'http://192.0.2.1:4000' }
      - { name: b, url: 'http://192.0.2.2:4000' }
    probes:
      head:
        path: /api/node/info
        height: data.height
        id: data.lastBlockID
        finalHeight: data.finalizedHeight
      blockId: { path: '/api/blocks?height={height}', field: data.0.header.id }
      network: { path: /api/node/info, field: data.networkIdentifier }
      version: { path: /api/node/info, field: data.version }
      syncing: { path: /api/node/info, field: data.syncing }
      transaction: { sent: data.transactionId, path: '/api/transactions/{id}' }
    heights:
      - { match: GET /api/blocks, query: height, fixed: true }
    pending: [GET /api/node/transactions]
    routes:
      # A node trusts the balancer's address, so any client could otherwise switch forging.
      - { match: /api/forging/*, kind: deny }
      - { match: POST /api/transactions, kind: write }
      - { match: GET /api/blocks/*, kind: read, cache: true }
    notFound: [{ status: 404 }]
    errorBody: { errors: [{ message: '{message}' }] }
