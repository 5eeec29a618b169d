import fc from 'fast-check';
import { expect, test } from 'vitest';
import { evmApi } from '../../bench/mock-nodes/evm-api.js';
import { EMITTERS, transactionAt } from '../../bench/mock-nodes/evm-chain.js';
import { fuzzing } from '../support/fuzzing.js';
import { ACCOUNT, call, hex, startEvmPool } from './mock-pool.js';

const POLITE = [
  call('eth_chainId'),
  call('eth_blockNumber'),
  call('eth_getBalance', [ACCOUNT, 'latest']),
  call('eth_getBalance', [ACCOUNT, '0x5']),
  call('eth_getBlockByNumber', ['0x5', false]),
  call('eth_getTransactionReceipt', [transactionAt(5)]),
  call('eth_getLogs', [{ fromBlock: '0x5', toBlock: hex(60), address: EMITTERS[0] }]),
  call('debug_traceBlockByNumber', ['0x5']),
];

const WORDS = [
  'pruned',
  'missing trie node',
  'header not found',
  'rate limit exceeded',
  'the method does not exist',
  'query returned more than 1 results',
  'already known',
  'txpool is full',
  'execution reverted',
];
/** The mock nodes fail with whatever follows `echo:`, as real ones quote a bad argument. */
const echo = fc
  .tuple(fc.constantFrom(-32000, -32602, -32603), fc.constantFrom(...WORDS))
  .map(([code, words]) => `echo:${code}:${words}`);
const block = fc.constantFrom(
  'latest',
  'earliest',
  'pending',
  '0x5',
  '0x28',
  '0xffffffff',
  `0x${'9'.repeat(64)}`,
);
const argument = fc.oneof(
  echo,
  block,
  fc.jsonValue({ maxDepth: 1 }),
  fc.record({ fromBlock: block, toBlock: block }),
);
const hostileCall = fc.oneof(
  fc
    .tuple(fc.constantFrom(...POLITE), echo)
    .map(([{ method, params }, extra]) => call(method, [...params, extra])),
  fc
    .tuple(
      fc.constantFrom(
        ...POLITE.map(({ method }) => method),
        'ETH_GETBALANCE',
        'eth_sendRawTransaction',
        'eth_getFilterChanges',
      ),
      fc.array(argument, { maxLength: 3 }),
      fc.constantFrom(1, null, 'é', undefined),
    )
    .map(([method, params, id]) => ({ ...call(method, params), id })),
  fc.constantFrom(...POLITE).map((polite) => ({ ...polite, id: 'other' })),
);
const headers = fc.dictionary(
  fc.constantFrom('range', 'if-none-match', 'accept', 'cache-control', 'x-forwarded-for', 'cookie'),
  fc.constantFrom('*', 'bytes=0-9', 'text/html', 'no-cache'),
);
const hostileRequest = fc.record({
  json: fc.oneof(hostileCall, fc.array(hostileCall, { maxLength: 30 })),
  headers,
});

test.for([true, false])(
  "nothing that one client sends changes another's answers (cache: %s)",
  async (cache) => {
    const limits = [
      { keepsFrom: { state: 900, logs: 900, transactions: 900 } },
      { holes: [40], batch: 8 },
      { lacks: /debug_/, logRange: 50 },
    ];
    const { ask, nodes, eventKinds } = await startEvmPool([0, 0, 0], {
      cache,
      limits,
      spotChecks: 1,
    });
    for (const node of nodes) {
      node.api = (request) => {
        const { body, ...answer } = evmApi(request, node);
        const asked = [JSON.parse(request.body)].flat();
        const replies = [JSON.parse(String(body))].flat().map((reply, index) => {
          const [, code, message] = /echo:(-\d+):([^"]*)/.exec(JSON.stringify(asked[index])) ?? [];
          return code
            ? { id: reply.id, error: { code: Number(code), message: `bad: ${message}` } }
            : reply;
        });
        return {
          ...answer,
          body: JSON.stringify(request.body.startsWith('[') ? replies : replies[0]),
        };
      };
    }
    const politeAnswers = () =>
      Promise.all(POLITE.map(async (json) => (await ask('/', { json })).json));
    const expected = await politeAnswers();
    expect(expected.filter(({ result }) => !result)).toEqual([]);

    await fc.assert(
      fc.asyncProperty(
        fc.array(hostileRequest, { minLength: 1, maxLength: 6 }),
        async (requests) => {
          const hostile = Promise.all(requests.map((request) => ask('/', request)));
          expect(await politeAnswers()).toEqual(expected);
          await hostile;
          expect(await politeAnswers()).toEqual(expected);
        },
      ),
      { ...fuzzing(40), endOnFailure: true },
    );
    expect(eventKinds().join()).not.toMatch(/quarantin/);
  },
);
