import { keccak256 } from 'viem';
import { expect, test } from 'vitest';
import { ACCOUNT, error, hex, nodesOf, startEvmPool, times } from './mock-pool.js';

const HASH = `0x${'0'.repeat(63)}5`;

test('pending nonces count every send, before any has spread', async () => {
  const { rpc, stub, calls } = await startEvmPool();
  const sentTo = (name: string) => calls('eth_sendRawTransaction').filter((c) => c.node === name);
  stub('eth_getTransactionCount', (_, { name }) => ({ result: sentTo(name).length }));
  await times(12, (index) => rpc('eth_sendRawTransaction', hex(16 + index)));
  const nonces = await times(12, () => rpc('eth_getTransactionCount', ACCOUNT, 'pending'));
  expect(new Set(nonces.map(({ result }) => result))).toEqual(new Set([12]));
});

test('after a dropped socket a raw transaction is sent again, and a node-signed one is not', async () => {
  const routes = [{ match: 'eth_sendTransaction', kind: 'write' }];
  const { rpc, nodes, calls } = await startEvmPool([0, 0], { routes });
  for (const node of nodes) node.faults = { answer: 'drop' };
  expect((await rpc('eth_sendTransaction', {})).error.message).toMatch(/outcome .* is unknown/);
  expect(calls('eth_sendTransaction')).toHaveLength(1);
  await rpc('eth_sendRawTransaction', '0x01');
  expect(nodesOf(calls('eth_sendRawTransaction'))).toEqual(['a', 'b']);
});

test('a resend that fails leaves the outcome unknown, since the first may have been mined', async () => {
  const { rpc, stub } = await startEvmPool([0, 0]);
  let sends = 0;
  stub('eth_sendRawTransaction', (_, node) => {
    node.faults = ++sends === 1 ? { answer: 'drop' } : {};
    return sends === 1 ? { result: HASH } : error('nonce too low');
  });
  expect((await rpc('eth_sendRawTransaction', '0x01')).error.message).toMatch(/is unknown/);
  expect((await rpc('eth_sendRawTransaction', '0x01')).error.message).toBe('nonce too low');
});

test('a node that times out may have taken the send, so a refusal elsewhere proves nothing', async () => {
  const { rpc, stub } = await startEvmPool([0, 0]);
  const said = [error('request timed out', -32002), error('nonce too low')];
  stub('eth_sendRawTransaction', () => said.shift()!);
  expect((await rpc('eth_sendRawTransaction', '0x01')).error.message).toMatch(/is unknown/);
});

test.for([
  ['already known', '0x0102'],
  ['ALREADY_EXISTS: already known', '0x0102'],
  ['INTERNAL_ERROR: existing tx with same hash', '0x0102'],
  ['transaction already imported', '0102'],
] as const)('a send that is answered with "%s" gives the hash of %s', async ([message, raw]) => {
  const { rpc, stub } = await startEvmPool([0]);
  stub('eth_sendRawTransaction', () => error(message));
  expect((await rpc('eth_sendRawTransaction', raw)).result).toBe(keccak256('0x0102'));
});

test('a send whose node gave up waiting for a block is still followed', async () => {
  const { rpc, stub, balancer } = await startEvmPool([0]);
  const said = error("The transaction was added to the transaction pool but wasn't processed", 4);
  stub('eth_sendRawTransactionSync', () => said);
  expect(await rpc('eth_sendRawTransactionSync', '0x01')).toMatchObject(said);
  expect(JSON.stringify(balancer.pools[0]!.writes.list())).toContain(keccak256('0x01'));
});

test('sends that the node signs keep to one node, which picks their nonces, and are followed', async () => {
  const routes = [{ match: 'eth_sendTransaction', kind: 'write' }];
  const { rpc, calls, balancer } = await startEvmPool([0, 0, 0], { routes });
  const { result } = await rpc('eth_sendTransaction', {});
  await times(20, () => rpc('eth_sendTransaction', {}));
  await times(5, () => rpc('eth_getTransactionCount', ACCOUNT, 'pending'));
  const asked = [...calls('eth_sendTransaction'), ...calls('eth_getTransactionCount')];
  expect(nodesOf(asked)).toHaveLength(1);
  expect(JSON.stringify(balancer.pools[0]!.writes.list())).toContain(result);
});

test('a send that its node keeps to itself is offered to another', async () => {
  const { rpc, stub, calls } = await startEvmPool([0, 0]);
  const takers = () => nodesOf(calls('eth_sendRawTransaction'));
  stub('eth_getTransactionByHash', (_, { name }) => ({
    result: takers().includes(name) ? { blockNumber: null } : null,
  }));
  await rpc('eth_sendRawTransaction', '0x01');
  await expect.poll(takers).toEqual(['a', 'b']);
});
