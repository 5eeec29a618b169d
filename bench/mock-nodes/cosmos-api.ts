import { send } from './evm-chain.js';
import type { MockAnswer, MockNode, MockRequest } from './mock-node.js';

export const TENDERMINT = '/cosmos/base/tendermint/v1beta1';

const json = (value: unknown, status = 200): MockAnswer => ({
  status,
  body: JSON.stringify(value),
});
const failure = (status: number, code: number, message: string): MockAnswer =>
  json({ code, message, details: [] }, status);

function block(name: string, { copy, limits }: MockNode): MockAnswer {
  const height = name === 'latest' ? copy.height : Number(name);
  if (height > copy.height) {
    return failure(400, 3, 'requested block height is bigger then the chain length');
  }
  const lowest = limits.keepsFrom?.blocks ?? 0;
  if (height < lowest) {
    return failure(500, 2, `height ${height} is not available, lowest height is ${lowest}`);
  }
  const { id, previousId, time } = copy.block(height);
  const blockId = (hex: string): object => ({ hash: Buffer.from(hex, 'hex').toString('base64') });
  const header = {
    height: String(height),
    time: new Date(time).toISOString().replace('Z', '123456Z'),
    last_block_id: blockId(previousId),
  };
  return { ...json({ block_id: blockId(id), block: { header } }), height };
}

/** Every balance equals the height at which it is read. */
function balance({ headers }: MockRequest, node: MockNode): MockAnswer {
  const { copy, faults, limits } = node;
  const isApplied =
    Date.now() - copy.ledger.timeOf(copy.height) >= (faults.stateLagMs ?? -Infinity);
  const newest = isApplied ? copy.height : copy.height - 1;
  const height = Number(headers['x-cosmos-block-height']) || newest;
  if (height > newest) return failure(500, 2, 'cannot query with height in the future');
  if (height < (limits.keepsFrom?.state ?? 0)) {
    return failure(500, 2, `failed to load state at height ${height}; version does not exist`);
  }
  const amount = String(height);
  const answer = json({ balances: [{ denom: node.altersNext() ? 'altered' : 'stake', amount }] });
  return { ...answer, height, headers: { 'grpc-metadata-x-cosmos-block-height': amount } };
}

/** Beside those that were sent, the transaction whose hash is a height is in that block. */
function transaction(hash: string, { copy, limits }: MockNode): MockAnswer {
  const height = copy.ledger.transactions.get(hash)?.height ?? Number(hash);
  const isKept = height >= (limits.keepsFrom?.blocks ?? 0) && height <= copy.height;
  return isKept
    ? json({ tx_response: { height: String(height) } })
    : failure(404, 5, 'tx not found');
}

/** The routes of the Cosmos SDK's REST API that examples/cosmos.yaml relies on. */
export function cosmosApi(request: MockRequest, node: MockNode): MockAnswer {
  const { method, url } = request;
  const [, blockName] = url.split(`${TENDERMINT}/blocks/`);
  if (blockName) return block(blockName, node);
  if (url === `${TENDERMINT}/syncing`) return json({ syncing: node.faults.syncing ?? false });
  if (url === `${TENDERMINT}/node_info`) {
    const application_version = { version: 'v1.0.0' };
    return json({ default_node_info: { network: 'test-1' }, application_version });
  }
  if (url.startsWith('/cosmos/bank/')) return balance(request, node);
  const [, hash] = url.split('/cosmos/tx/v1beta1/txs/');
  if (hash) return transaction(hash, node);
  if (method === 'POST') {
    return json({ tx_response: { height: '0', txhash: send(node.copy, request.body), code: 0 } });
  }
  return failure(501, 12, 'Not Implemented');
}
