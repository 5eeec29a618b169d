/** What the balancer must know of a method that any node may answer. */
export interface Method {
  readonly kind: 'read' | 'pending' | 'timeless' | 'signed-write';
  /** The names of its leading parameters. */
  readonly params?: readonly string[];
  /** Its answer is the same for as long as the tip is. */
  readonly followsTip?: boolean;
  /** It reads a block's body, which a pruned node may have deleted. */
  readonly needsBody?: boolean;
  /** The optional index without which no node can answer. */
  readonly index?: string;
  /** It holds one of a node's four threads for minutes, so it must be allowed by name. */
  readonly isSlow?: boolean;
}

export const BLOCKS = 'blocks';
export const TX_INDEX = 'txindex';
const FILTER_INDEX = 'basic block filter index';
export const COIN_INDEX = 'coinstatsindex';

const words = (text: string): string[] => text.trim().split(/\s+/);
const each = (names: string, method: Method): [string, Method][] =>
  words(names).map((name) => [name, method]);
const read = (params: string, traits: Partial<Method> = {}): Method => ({
  kind: 'read',
  params: words(params),
  followsTip: true,
  ...traits,
});

export const METHODS: ReadonlyMap<string, Method> = new Map([
  ['getblockhash', read('height')],
  ['getblock', read('blockhash verbosity verbose', { needsBody: true })],
  ['getblockheader', read('blockhash verbose')],
  ['getblockstats', read('hash_or_height', { needsBody: true })],
  ['getblockfilter', read('blockhash', { index: FILTER_INDEX })],
  ['getrawtransaction', read('txid verbosity blockhash verbose', { followsTip: false })],
  ['gettxout', read('txid n include_mempool', { followsTip: false })],
  ['gettxoutsetinfo', read('hash_type hash_or_height', { isSlow: true })],
  ['getnetworkhashps', read('nblocks height')],
  ['waitfornewblock', read('timeout current_tip')],
  ['waitforblock', read('blockhash timeout')],
  ['waitforblockheight', read('height timeout')],
  ...each(
    `getblockcount getbestblockhash getdifficulty getchaintxstats getdeploymentinfo
     gettxoutproof verifytxoutproof`,
    { kind: 'read', followsTip: true },
  ),
  ...each('getblockchaininfo getchaintips getmininginfo', { kind: 'read' }),
  ...each('getmempoolentry getmempoolancestors getmempooldescendants', {
    kind: 'pending',
    params: ['txid'],
  }),
  ...each(
    `getrawmempool getmempoolinfo testmempoolaccept gettxspendingprevout estimatesmartfee
     estimaterawfee estimatefee combinerawtransaction utxoupdatepsbt`,
    { kind: 'pending' },
  ),
  ...each(
    `createrawtransaction decoderawtransaction decodescript createpsbt decodepsbt analyzepsbt
     combinepsbt converttopsbt finalizepsbt joinpsbts createmultisig deriveaddresses
     getdescriptorinfo validateaddress verifymessage getnetworkinfo getconnectioncount
     getindexinfo help uptime`,
    { kind: 'timeless' },
  ),
  ...each('sendrawtransaction submitpackage', { kind: 'signed-write' }),
]);

/** Wallet calls that change nothing. */
export const WALLET_READS: ReadonlySet<string> = new Set(
  words(`getaddressesbylabel getaddressinfo getbalance getbalances getreceivedbyaddress
    getreceivedbylabel gettransaction getunconfirmedbalance getwalletinfo listaddressgroupings
    listlabels listlockunspent listreceivedbyaddress listreceivedbylabel listsinceblock
    listtransactions listunspent listwallettransactions simulaterawtransaction`),
);

/** Wallet calls that broadcast a transaction and give its id. */
export const WALLET_SPENDS: ReadonlySet<string> = new Set(
  words('send sendall sendmany sendtoaddress bumpfee'),
);

/** The rest of what using a wallet takes. */
export const WALLET_WRITES: ReadonlySet<string> = new Set(
  words(`abandontransaction addmultisigaddress fundrawtransaction getnewaddress
    getrawchangeaddress importaddress importdescriptors importmulti importpubkey keypoolrefill
    lockunspent psbtbumpfee setlabel settxfee signmessage signrawtransactionwithwallet
    walletcreatefundedpsbt walletlock walletpassphrase walletprocesspsbt`),
);

/** Wallet calls that reveal keys, touch the node's files or manage the wallet itself. */
export const WALLET_ADMINISTRATION: ReadonlySet<string> = new Set(
  words(`abortrescan backupwallet createwalletdescriptor dumpprivkey dumpwallet encryptwallet
    gethdkeys importprivkey importprunedfunds importwallet listdescriptors migratewallet
    newkeypool removeprunedfunds rescanblockchain sethdseed setwalletflag unloadwallet
    upgradewallet walletpassphrasechange`),
);
