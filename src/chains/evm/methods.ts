import type { CallKind } from '../call.js';

/** The kinds of data that a node may prune, as named in its `keeps`. */
export const HISTORY_KINDS = ['state', 'blocks', 'logs', 'transactions'] as const;
export type HistoryKind = (typeof HISTORY_KINDS)[number];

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
  /** The standard lets it name its block by hash (EIP-234 and EIP-1898). */
  readonly takesHash?: boolean;
  /** The first parameter is the hash of a block. */
  readonly byHash?: boolean;
  readonly history?: HistoryKind;
  /** Every caller gets the same answer at the same height. */
  readonly shared?: boolean;
  /** Every make of node gives the same answer, too. */
  readonly deterministic?: boolean;
  /** `null` can only mean that the node lacks the block. */
  readonly neverNull?: boolean;
  /** The result is a block, or else it or its items name the block that they belong to. */
  readonly gives?: 'block' | 'contents';
  readonly role?:
    | 'constant'
    | 'height'
    | 'call'
    | 'proof'
    | 'logs'
    | 'send'
    | 'send-and-wait'
    | 'sign-and-send'
    | 'transaction'
    | 'new-filter'
    | 'poll-filter'
    | 'read-filter'
    | 'drop-filter'
    | 'subscription';
}

const of = (kind: CallKind, traits: Partial<Method>, names: string): Method[] =>
  names.split(/\s+/).map((name) => ({ name, kind, ...traits }));
const shared = (traits: Partial<Method>, names: string): Method[] =>
  of('read', { shared: true, ...traits }, names);
const exact = (traits: Partial<Method>, names: string): Method[] =>
  shared({ deterministic: true, ...traits }, names);

const BLOCK = { blockAt: 0, history: 'blocks', neverNull: true } as const;
const BY_HASH = { byHash: true, history: 'blocks' } as const;
const STATE = { blockAt: 1, history: 'state', neverNull: true } as const;
const RECEIPTS = { blockAt: 0, history: 'logs', neverNull: true } as const;

const KNOWN: Method[] = [
  ...shared({ role: 'constant' }, 'eth_chainId net_version'),
  ...shared({ role: 'height' }, 'eth_blockNumber'),
  ...shared({}, 'eth_gasPrice eth_maxPriorityFeePerGas eth_baseFee eth_blobBaseFee'),

  ...exact({ ...BLOCK, gives: 'block' }, 'eth_getBlockByNumber eth_getHeaderByNumber'),
  ...exact({ ...BY_HASH, gives: 'block' }, 'eth_getBlockByHash eth_getHeaderByHash'),
  ...shared(
    BLOCK,
    `eth_getBlockTransactionCountByNumber eth_getUncleCountByBlockNumber debug_getRawBlock
     debug_getRawHeader`,
  ),
  ...shared(
    { blockAt: 0, history: 'blocks' },
    `eth_getTransactionByBlockNumberAndIndex eth_getRawTransactionByBlockNumberAndIndex
     eth_getUncleByBlockNumberAndIndex eth_getBlockAccessList`,
  ),
  ...shared(
    { history: 'blocks' },
    `eth_getBlockTransactionCountByHash eth_getRawTransactionByBlockHashAndIndex
     eth_getUncleByBlockHashAndIndex eth_getUncleCountByBlockHash`,
  ),
  ...shared({ ...BY_HASH, gives: 'contents' }, 'eth_getTransactionByBlockHashAndIndex'),
  ...shared({ blockAt: 1, history: 'blocks' }, 'eth_feeHistory'),

  ...exact({ ...RECEIPTS, gives: 'contents' }, 'eth_getBlockReceipts'),
  ...shared(RECEIPTS, 'debug_getRawReceipts'),
  ...exact(
    { role: 'logs', ranged: true, takesHash: true, history: 'logs', gives: 'contents' },
    'eth_getLogs',
  ),
  ...exact({ history: 'transactions', gives: 'contents' }, 'eth_getTransactionReceipt'),
  ...shared(
    { role: 'transaction', history: 'transactions', gives: 'contents' },
    'eth_getTransactionByHash',
  ),
  ...of(
    'read',
    { role: 'transaction', history: 'transactions' },
    'eth_getRawTransactionByHash debug_getRawTransaction',
  ),

  ...exact({ ...STATE, takesHash: true }, 'eth_getBalance eth_getCode eth_getTransactionCount'),
  ...exact({ ...STATE, takesHash: true, blockAt: 2 }, 'eth_getStorageAt'),
  ...shared({ ...STATE, takesHash: true, role: 'call' }, 'eth_call'),
  ...shared({ ...STATE, takesHash: true, role: 'proof', blockAt: 2 }, 'eth_getProof'),
  ...shared(STATE, 'eth_simulateV1 eth_getStorageValues'),
  ...shared({ blockAt: 1, history: 'state' }, 'eth_getAccount eth_getAccountInfo'),
  ...of('read', { ...STATE, ownDefault: true }, 'eth_estimateGas eth_createAccessList'),

  // Traces differ from one make of node to the next, and may time out inside a result.
  ...of(
    'read',
    { ...STATE, blockAt: 0 },
    `debug_traceBlockByNumber debug_executionWitness trace_block trace_replayBlockTransactions`,
  ),
  ...of('read', STATE, 'debug_traceCall trace_callMany'),
  ...of('read', { ...STATE, blockAt: 2 }, 'trace_call'),
  ...of('read', { ranged: true, ownDefault: true, history: 'state' }, 'trace_filter'),
  ...of('read', { history: 'state', gives: 'contents' }, 'trace_transaction trace_get'),
  ...of(
    'read',
    { history: 'state' },
    `debug_traceTransaction debug_traceBlock debug_traceBlockByHash debug_traceCallMany
     debug_storageRangeAt trace_replayTransaction`,
  ),
  ...of('read', {}, 'eth_syncing eth_fillTransaction eth_callMany debug_getBadBlocks'),

  ...of('read', { role: 'new-filter', ranged: true, history: 'logs' }, 'eth_newFilter'),
  ...of('read', { role: 'new-filter' }, 'eth_newBlockFilter'),
  ...of('pending', { role: 'new-filter' }, 'eth_newPendingTransactionFilter'),
  ...of('read', { role: 'read-filter' }, 'eth_getFilterLogs'),
  // A poll uses up the changes that it gives, so its answer is good however old the node is.
  ...of('timeless', { role: 'poll-filter' }, 'eth_getFilterChanges'),
  ...of('timeless', { role: 'drop-filter' }, 'eth_uninstallFilter'),
  ...of('timeless', { role: 'subscription' }, 'eth_subscribe eth_unsubscribe'),
  ...of(
    'timeless',
    {},
    `web3_clientVersion web3_sha3 net_listening net_peerCount rpc_modules eth_accounts eth_coinbase
     eth_protocolVersion eth_mining eth_hashrate eth_config eth_capabilities hardhat_metadata
     hardhat_getAutomine anvil_metadata anvil_getAutomine`,
  ),
  ...of(
    'pending',
    {},
    'txpool_status txpool_content txpool_contentFrom txpool_inspect eth_pendingTransactions',
  ),
  ...of(
    'signed-write',
    { role: 'send' },
    'eth_sendRawTransaction eth_sendRawTransactionConditional',
  ),
  ...of('signed-write', { role: 'send-and-wait' }, 'eth_sendRawTransactionSync'),
];

const byName = new Map(KNOWN.map((method) => [method.name.toLowerCase(), method]));

const CONTROL_NAMESPACE =
  /^(admin|personal|miner|engine|debug|anvil|evm|hardhat|ganache|tenderly|dev|testing|account|wallet|db|shh|les|clique|ibft|qbft|istanbul|raft|perm|priv|plugins|parity|signer|opp2p)[_.]/;
const CONTROL_VERB =
  /[_.](sign|send|resend|submit|set|add|remove|drop|clear|start|stop|reset|rewind|mine|import|export|unlock|impersonate|decrypt|requestaccounts|subscribe|enable|disable|pause|resume|delete|flush|prune|shutdown)/;
/** A make of node keeps its own switches here, among reads. */
const VENDOR_NAMESPACE = /^(reth|erigon|nethermind|besu|geth)[_.]/;
const READ_VERB = /^(trace|ots)_|_(get|estimate|call|simulate|blocknumber|forks)/;

const DENIED: Method = { name: 'node control', kind: 'denied', guessed: true };
const SIGN_AND_SEND: Method = { ...DENIED, role: 'sign-and-send' };
const OTHER_READ: Method = { name: 'other read', kind: 'read', guessed: true };
const OTHER_WRITE: Method = { name: 'other write', kind: 'write', guessed: true };

/** `name` is in lower case. A method of unknown effect is never sent twice. */
export function methodNamed(name: string): Method {
  const known = byName.get(name);
  if (known) return known;
  if (/^(eth|personal)_sendtransaction$/.test(name)) return SIGN_AND_SEND;
  if (CONTROL_NAMESPACE.test(name) || CONTROL_VERB.test(name)) return DENIED;
  if (READ_VERB.test(name)) return OTHER_READ;
  return VENDOR_NAMESPACE.test(name) ? DENIED : OTHER_WRITE;
}
