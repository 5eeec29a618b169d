# Two chains in one balancer. The first mixes a pruned node, an archive and a paid provider.
pools:
  ethereum:
    chain: evm
    prefix: /ethereum
    network: 1
    nodes:
      - name: pruned
        url: http://192.0.2.1:8545
        socketUrl: ws://192.0.2.1:8546
        keeps: { state: 128 }
      - name: archive
        url: http://192.0.2.2:8545
      - name: provider
        url: https://rpc.example.com/v1
        headers: { authorization: 'Bearer ${PROVIDER_KEY}' }
        backup: true
    routes:
      - { match: debug_trace*, kind: deny }
  rollup:
    chain: evm
    prefix: /rollup
    blockTime: 2s
    nodes:
      - { name: rollup-a, url: 'http://192.0.2.3:8545' }
      - { name: rollup-b, url: 'http://192.0.2.4:8545' }
    routes:
      - { match: optimism_syncStatus, kind: read }
