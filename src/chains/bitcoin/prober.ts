import {
  NodeNotReady,
  type Capability,
  type Head,
  type NodeClient,
  type NodeIdentity,
} from '../adapter.js';
import { field } from '../answer.js';
import { replyOf, valueOf } from '../jsonrpc/index.js';
import { errors, isHash, isHeight } from './bitcoin-call.js';
import { METHODS } from './methods.js';

/** A call's result, or undefined when the node gives an error about the call. */
export async function ask(
  node: NodeClient,
  method: string,
  ...params: unknown[]
): Promise<unknown> {
  const answer = await node.post('/', { jsonrpc: '1.0', id: 1, method, params });
  const reply = replyOf(answer);
  if (answer.status === 401) {
    throw new NodeNotReady('down', 'refuses the balancer: check its password or cookieFile');
  }
  if (!reply && answer.status === 403) {
    throw new NodeNotReady('down', `refuses the balancer: check its rpcallowip and rpcwhitelist`);
  }
  if (!reply) {
    throw new NodeNotReady('down', `answers probes with HTTP ${answer.status} and no JSON-RPC`);
  }
  if (reply.error?.code === errors.warmingUp) throw new NodeNotReady('booting', 'is warming up');
  return valueOf(reply.result);
}

/** Every fork calls its own network "main", so the genesis block tells them apart. */
export async function identify(node: NodeClient): Promise<NodeIdentity> {
  const network = await blockId(node, 0);
  if (network === undefined) throw new NodeNotReady('down', 'gives no genesis block');
  const chain = field(await ask(node, 'getblockchaininfo'), 'chain');
  const agent = field(await ask(node, 'getnetworkinfo'), 'subversion');
  return {
    network,
    networkAliases: typeof chain === 'string' ? [chain] : [],
    version: typeof agent === 'string' ? agent.slice(0, 100).replace(/^\/|\/$/g, '') : undefined,
  };
}

export async function head(node: NodeClient, known?: Head): Promise<Head> {
  const id = known ? await ask(node, 'getbestblockhash') : await syncedTip(node);
  if (known && id === known.id) return known;
  const header = isHash(id) ? await ask(node, 'getblockheader', id) : undefined;
  const [height, time, work, parentId] = ['height', 'time', 'chainwork', 'previousblockhash'].map(
    (key) => field(header, key),
  );
  if (!isHash(id) || !isHeight(height)) throw new NodeNotReady('down', 'gives no best block');
  return {
    height,
    id,
    parentId: isHash(parentId) ? parentId : undefined,
    time: isHeight(time) ? time * 1000 : undefined,
    work: isHash(work) ? BigInt(`0x${work}`) : undefined,
  };
}

/** An old tip alone also counts as an initial download, as on a test network that has been idle. */
async function syncedTip(node: NodeClient): Promise<unknown> {
  const info = await ask(node, 'getblockchaininfo');
  const isBehind = Number(field(info, 'headers')) > Number(field(info, 'blocks'));
  if (field(info, 'initialblockdownload') === true && isBehind) {
    throw new NodeNotReady('syncing', 'is in its initial block download');
  }
  return field(info, 'bestblockhash');
}

export async function blockId(node: NodeClient, height: number): Promise<string | undefined> {
  const id = await ask(node, 'getblockhash', height);
  return isHash(id) ? id : undefined;
}

export async function checkCapability(
  node: NodeClient,
  { kind, name }: Capability,
): Promise<number | undefined> {
  if (kind === 'history') {
    const info = await ask(node, 'getblockchaininfo');
    const oldest = field(info, 'pruned') === false ? 0 : field(info, 'pruneheight');
    return isHeight(oldest) ? oldest : undefined;
  }
  if (kind !== 'feature') return undefined;
  if (METHODS.has(name)) {
    const help = await ask(node, 'help', name);
    return typeof help === 'string' ? Number(!help.startsWith('help: unknown')) : undefined;
  }
  const indexes = await ask(node, 'getindexinfo');
  return indexes === undefined ? undefined : Number(field(field(indexes, name), 'synced') === true);
}
