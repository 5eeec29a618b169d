import { unescape } from 'node:querystring';
import type { RouteRule } from '../../config/route-rules.js';
import type { ChainRequest } from '../call.js';
import { errorAnswer, rpcCall, RpcError, type RpcCall, type RpcRequest } from '../jsonrpc/index.js';
import { errors } from './bitcoin-call.js';
import { WALLET_ADMINISTRATION, WALLET_READS, WALLET_SPENDS, WALLET_WRITES } from './methods.js';

/** The name of the node that holds each wallet which clients may use. */
export type Wallets = ReadonlyMap<string, string>;

const EVERYDAY = [WALLET_READS, WALLET_SPENDS, WALLET_WRITES];
const WHICH_WALLET = new RpcError(
  errors.walletNotSpecified,
  'Name the wallet, by posting to /wallet/NAME',
);

export const isWalletMethod = (name: string): boolean =>
  WALLET_ADMINISTRATION.has(name) || EVERYDAY.some((methods) => methods.has(name));

/**
 * A call to one wallet, which only its own node ever gets. `written` is the wallet's name in the
 * path, and `allowing` a rule that names the method.
 */
export function walletCall(
  rpc: RpcRequest,
  request: ChainRequest,
  written: string | undefined,
  wallets: Wallets,
  allowing: RouteRule | undefined,
): RpcCall {
  const method = rpc.method.toLowerCase();
  if (written === undefined && wallets.size > 1) {
    return { ...rpcCall(rpc, request, 'timeless', method), answer: errorAnswer(rpc, WHICH_WALLET) };
  }
  // As on a node, a lone wallet need not be named.
  const [wallet = ''] = written === undefined ? wallets.keys() : [unescape(written)];
  const node = wallets.get(wallet);
  const isAllowed = allowing?.kind !== undefined || EVERYDAY.some((set) => set.has(method));
  if (node === undefined || !isAllowed) return rpcCall(rpc, request, 'denied', method);

  const url = `/wallet/${encodeURIComponent(wallet)}`;
  const kind = WALLET_READS.has(method) ? 'timeless' : 'write';
  const call = rpcCall(rpc, { ...request, url }, kind, method);
  return { ...call, node, names: [method, `/wallet/${wallet.toLowerCase()}`] };
}
