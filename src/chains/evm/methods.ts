import type { CallKind } from '../call.js';

/** The kinds of data that a node may prune, as named in its `keeps`. */
export const HISTORY_KINDS = ['state', 'blocks', 'logs'] as const;

export interface Method {
  /** As shown in metrics. */
  readonly name: string;
  readonly kind: CallKind;
  /** Judged by its name alone, so a rule in the config may say otherwise. */
  readonly guessed?: boolean;
  /** The position of the parameter that names a block. */
  readonly blockAt?: number;
  /** The first parameter is a filter with `fromBlock` and `toBlock`. */
  readonly ranged?: boolean;
  /** With no block given, nodes choose one for themselves, and it may be the pending one. */
  readonly ownDefault?: boolean;
  readonly history?: (typeof HISTORY_KINDS)[number];
  /** Every caller gets the same answer at the same height. */
  readonly shared?: boolean;
  /** `null` can only mean that the node lacks the block. */
  readonly wholeBlock?: boolean;
  /** The key under which a result gives the block that it belongs to. */
  readonly foundAt?: 'number' | 'blockNumber';
  readonly role?:
    'constant' | 'height' | 'send' | 'transaction' | 'new-filter' | 'use-filter' | 'subscription';
}

const of = (kind: CallKind, traits: Partial<Method>, names: string): Method[] =>
  names.split(/\s+/).map((name) => ({ name, kind, ...traits }));
const shared = (traits: Partial<Method>, names: string): Method[] =>
  of('read', { shared: true, ...traits }, names);

const KNOWN: Method[] = [
  ...shared({ role: 'constant' }, 'eth_chainId net_version'),
  ...shared({ role: 'height' }, 'eth_blockNumber'),
  ...shared(
    { blockAt: 0, history: 'blocks', wholeBlock: true },
    `eth_getBlockByNumber eth_getHeaderByNumber eth_getBlockTransactionCountByNumber
     eth_getUncleCountByBlockNumber debug_getRawBlock debug_getRawHeader`,
  ),
  ...shared(
    { blockAt: 0, history: 'blocks' },
    `eth_getTransactionByBlockNumberAndIndex eth_getRawTransactionByBlockNumberAndIndex
     eth_getUncleByBlockNumberAndIndex`,
  ),
  ...shared(
    { blockAt: 0, history: 'logs', wholeBlock: true },
    'eth_getBlockReceipts debug_getRawReceipts',
  ),
  ...shared({ blockAt: 1, history: 'blocks' }, 'eth_feeHistory'),
  ...shared(
    { blockAt: 1, history: 'state' },
    'eth_call eth_simulateV1 eth_getBalance eth_getCode eth_getTransactionCount eth_getStorageValues',
  ),
  ...shared({ blockAt: 2, history: 'state' }, 'eth_getStorageAt eth_getProof'),
  ...shared({ ranged: true, history: 'logs' }, 'eth_getLogs'),
  ...shared({ foundAt: 'number' }, 'eth_getBlockByHash eth_getHeaderByHash'),
  ...shared({ foundAt: 'blockNumber' }, 'eth_getTransactionReceipt'),
  ...shared({ foundAt: 'blockNumber', role: 'transaction' }, 'eth_getTransactionByHash'),
  ...shared(
    {},
    `eth_getBlockTransactionCountByHash eth_getTransactionByBlockHashAndIndex eth_gasPrice
     eth_getUncleByBlockHashAndIndex eth_getUncleCountByBlockHash eth_maxPriorityFeePerGas
     eth_blobBaseFee`,
  ),
  ...of(
    'read',
    { blockAt: 1, history: 'state', ownDefault: true },
    'eth_estimateGas eth_createAccessList',
  ),
  // Traces differ from one make of node to the next, and may time out inside a result.
  ...of(
    'read',
    { blockAt: 0, history: 'state' },
    'debug_traceBlockByNumber trace_block trace_replayBlockTransactions',
  ),
  ...of('read', { blockAt: 1, history: 'state' }, 'debug_traceCall trace_callMany'),
  ...of('read', { blockAt: 2, history: 'state' }, 'trace_call'),
  ...of('read', { ranged: true, ownDefault: true, history: 'state' }, 'trace_filter'),
  ...of('read', { role: 'transaction' }, 'eth_getRawTransactionByHash debug_getRawTransaction'),
  ...of(
    'read',
    {},
    `debug_traceTransaction debug_traceBlockByHash trace_transaction trace_get
     trace_replayTransaction eth_syncing eth_fillTransaction`,
  ),
  ...of('read', { role: 'new-filter', ranged: true, history: 'logs' }, 'eth_newFilter'),
  ...of('read', { role: 'new-filter' }, 'eth_newBlockFilter'),
  ...of('pending', { role: 'new-filter' }, 'eth_newPendingTransactionFilter'),
  ...of('read', { role: 'use-filter' }, 'eth_getFilterChanges eth_getFilterLogs'),
  ...of('timeless', { role: 'use-filter' }, 'eth_uninstallFilter'),
  ...of('timeless', { role: 'subscription' }, 'eth_subscribe eth_unsubscribe'),
  ...of(
    'timeless',
    {},
    `web3_clientVersion web3_sha3 net_listening net_peerCount rpc_modules eth_accounts eth_coinbase
     eth_protocolVersion eth_mining eth_hashrate eth_config eth_capabilities`,
  ),
  ...of('pending', {}, 'txpool_status txpool_content txpool_contentFrom txpool_inspect'),
  ...of('signed-write', { role: 'send' }, 'eth_sendRawTransaction'),
  ...of('signed-write', {}, 'eth_sendRawTransactionSync eth_sendRawTransactionConditional'),
];

const byName = new Map(KNOWN.map((method) => [method.name.toLowerCase(), method]));

const CONTROL_NAMESPACE =
  /^(admin|personal|miner|engine|debug|anvil|evm|hardhat|ganache|tenderly|dev|testing|account|wallet|db|shh|les|clique|ibft|qbft|istanbul|raft|perm|priv|plugins|parity|signer|opp2p)[_.]/;
const CONTROL_VERB =
  /[_.](sign|send|resend|submit|set|add|remove|drop|clear|start|stop|reset|rewind|mine|import|export|unlock|impersonate|decrypt|requestaccounts|subscribe)/;
const READ_VERB = /^(trace|ots)_|_(get|estimate|call|simulate)/;

const DENIED: Method = { name: 'node control', kind: 'denied', guessed: true };
const OTHER_READ: Method = { name: 'other read', kind: 'read', guessed: true };
const OTHER_WRITE: Method = { name: 'other write', kind: 'write', guessed: true };

/** `name` is in lower case. A method of unknown effect is never sent twice. */
export function methodNamed(name: string): Method {
  const known = byName.get(name);
  if (known) return known;
  if (CONTROL_NAMESPACE.test(name) || CONTROL_VERB.test(name)) return DENIED;
  return READ_VERB.test(name) ? OTHER_READ : OTHER_WRITE;
}
