# The REST API of a Cosmos SDK chain, which is switched on under [api] in app.toml.
pools:
  main:
    chain: rest
    blockTime: 6s
    finalityDepth: 0 # A committed block is final.
    nodes:
      - { name: pruned, url: 'http://192.0.2.1:1317', keeps: { state: 100 } }
      - { name: archive, url: 'http://192.0.2.2:1317' }
    probes:
      head:
        path: /cosmos/base/tendermint/v1beta1/blocks/latest
        height: block.header.height
        id: block_id.hash
        parentId: block.header.last_block_id.hash
        time: block.header.time
      blockId: { path: '/cosmos/base/tendermint/v1beta1/blocks/{height}', field: block_id.hash }
      network: { path: /cosmos/base/tendermint/v1beta1/node_info, field: default_node_info.network }
      version:
        { path: /cosmos/base/tendermint/v1beta1/node_info, field: application_version.version }
      syncing: { path: /cosmos/base/tendermint/v1beta1/syncing, field: syncing }
      state: { path: /cosmos/bank/v1beta1/params }
      transaction:
        sent: tx_response.txhash
        error: tx_response.code
        path: '/cosmos/tx/v1beta1/txs/{id}'
        height: tx_response.height
    heights:
      - { match: 'GET /cosmos/base/tendermint/v1beta1/blocks/:height', fixed: true }
      - { match: 'GET /cosmos/base/tendermint/v1beta1/validatorsets/:height', fixed: true }
      - { match: 'GET /cosmos/tx/v1beta1/txs/block/:height', fixed: true }
    heightHeaders:
      request: x-cosmos-block-height
      response: grpc-metadata-x-cosmos-block-height
      # These read the block store and the transaction index, whatever the header says.
      except: [/cosmos/base/*, /cosmos/tx/*]
    routes:
      - { match: POST /cosmos/tx/v1beta1/txs, kind: write }
      - { match: POST /cosmos/tx/v1beta1/simulate, kind: read }
      - { match: GET /cosmos/base/tendermint/v1beta1/blocks/*, kind: read, cache: true }
    notFound:
      - { status: 404 }
      - { contains: bigger then the chain length } # The SDK's own spelling.
      - { contains: cannot query with height in the future }
    pruned:
      - { contains: 'is not available, lowest height is' }
      - { contains: failed to load state at height }
    errorBody: { code: 14, message: '{message}', details: [] }
