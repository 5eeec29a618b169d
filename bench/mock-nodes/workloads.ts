import { digest } from '../../src/simulator/chain/digest.js';
import { pick, sometimesSlow } from '../history/subject.js';
import type { Operation, ReadOperation, Workload } from '../history/subject.js';
import { TENDERMINT } from './cosmos-api.js';
import { EMITTERS } from './evm-chain.js';

/** The call and the balance that must be agreed on. */
export const AGREED_METHOD = 'eth_getTransactionCount';
export const AGREED_BALANCE = '/cosmos/bank/v1beta1/balances/agreed';

function rpc(method: string, params: unknown[]): Operation {
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method, params });
  const headers = { 'content-type': 'application/json' };
  return { name: method, ledger: 'main', method: 'POST', path: '/', headers, body };
}

const hasResult = (body: string): boolean =>
  /"result":[^n]/.test(body.slice(0, 64)) && body.endsWith('}');

function call(
  method: string,
  params: unknown[],
  traits: Partial<ReadOperation> = {},
): ReadOperation {
  return { ...rpc(method, params), succeeded: hasResult, ...traits };
}

const resultOf = (body: string): string | undefined => /"result":"(\w+)"/.exec(body)?.[1];
const hexOf = (tag: string): string => `0x${Buffer.from(tag).toString('hex')}`;

export const evmWorkload: Workload = {
  cached: [
    call('eth_getBalance', [EMITTERS[0], 'latest']),
    call('eth_blockNumber', [], { heightOf: (body) => Number(resultOf(body)) }),
    call('eth_gasPrice', []),
    call('eth_getLogs', [{}]),
    call('eth_getBlockByNumber', ['latest', false]),
    call('eth_getBlockByNumber', ['0x1', false], { isFixed: true }),
  ],
  uncached(random, tag) {
    if (random() < 0.2) {
      const address = `0x${digest(tag).slice(0, 40)}`;
      return call(AGREED_METHOD, [address, 'latest'], {
        isAltered: (body) => body.includes('"0x0'),
      });
    }
    const block = random() < 0.5 ? ['latest'] : [];
    return sometimesSlow(call('eth_call', [{ data: hexOf(tag) }, ...block]), random);
  },
  write: (random, tag) =>
    random() < 0.5
      ? rpc('eth_sendTransaction', [{ data: `applied:${tag}` }])
      : { ...rpc('eth_sendRawTransaction', [hexOf(tag)]), idOf: resultOf },
};

function get(path: string, traits: Partial<ReadOperation> = {}): ReadOperation {
  const succeeded = (body: string): boolean => body.startsWith('{"b') && body.endsWith('}');
  return { name: path, ledger: 'main', path, succeeded, ...traits };
}

const BALANCES = [
  get('/cosmos/bank/v1beta1/balances/cosmos1a'),
  get('/cosmos/bank/v1beta1/balances/cosmos1b'),
  get(AGREED_BALANCE, { isAltered: (body) => body.includes('altered') }),
];

export const cosmosWorkload: Workload = {
  cached: [get(`${TENDERMINT}/blocks/latest`), get(`${TENDERMINT}/blocks/1`, { isFixed: true })],
  uncached: (random) => sometimesSlow(pick(BALANCES, random), random),
  write: (_, tag) => ({
    ...get('/cosmos/tx/v1beta1/txs'),
    method: 'POST',
    body: `applied:${tag}`,
    idOf: (body) => /"txhash":"(\w+)"/.exec(body)?.[1],
  }),
};
