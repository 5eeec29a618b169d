import aschJs from 'asch-js';
import { describe, expect, test } from 'vitest';
import { MAGIC, SIDE_CHAIN_ID } from '../../src/simulator/asch/network.js';
import { BALANCE, RECORD, startAschPool } from '../support/asch-pool.js';

const SECRET = 'someone manual strong movie roof episode eight spatial brown soldier soup motor';
const transfer = { secret: SECRET, fee: 10000000, type: 1, args: [7, 'A1'] };

describe.each(['headroom', 'residual-share', 'least-latency'])('the %s policy', (policy) => {
  test('keeps reads of current state from a lagging node, and shares them among the rest', async () => {
    const { answerers } = await startAschPool({
      pool: { policy },
      node: { queryMs: 5 },
      before: ([, , c]) => [c!.main.lag(30), c!.records.lag(30)],
    });
    expect(await answerers(BALANCE, 100)).toEqual(['a', 'b']);
    expect(await answerers(RECORD, 100)).toEqual(['a', 'b']);
  });
});

test('each ledger has its own holders', async () => {
  const { answerers } = await startAschPool({
    before: ([a, b]) => [a!.main.lag(10), b!.records.lag(10)],
  });
  expect(await answerers(BALANCE, 60)).toEqual(['b', 'c']);
  expect(await answerers(RECORD, 60)).toEqual(['a', 'c']);
});

test.each([
  [
    '1.5',
    [
      'chains/records',
      `chains/${SIDE_CHAIN_ID}`,
      'dapps/records',
      `dapps/${SIDE_CHAIN_ID}`,
      'chains/default',
    ],
  ],
  ['1.4', ['chains/records', `dapps/${SIDE_CHAIN_ID}`, 'chains/default']],
  ['1.3', [`dapps/${SIDE_CHAIN_ID}`, 'dapps/default']],
] as const)(
  'on %s, every spelling of a side chain follows its height',
  async (version, prefixes) => {
    const { answerers, ask } = await startAschPool({
      node: { version },
      before: ([, b]) => b!.records.lag(5),
    });
    for (const prefix of prefixes) {
      expect(await answerers(`/api/${prefix}/records/p`, 20)).not.toContain('b');
      expect((await ask(`/api/${prefix}/blocks/height`)).json.height).toBe(60);
    }
    expect((await ask('/api/chains/unknown/records/p')).status).toBe(404);
  },
);

test('a lagging node serves only final blocks that it has and that cannot change', async () => {
  const { answerers, node } = await startAschPool({
    pool: { cache: false },
    before: ([, , c]) => c!.main.lag(30),
  });
  await expect.poll(() => answerers('/api/v2/blocks/20')).toContain('c');
  expect(await answerers('/api/v2/blocks/80')).not.toContain('c');
  expect(await answerers('/api/blocks/get?height=20')).not.toContain('c');
  expect(node('c')).toMatchObject({ lag: 30, height: 70 });
});

test('a failed read moves to another node', async () => {
  const { a, b, answerers } = await startAschPool();
  a.faults = { answer: 'reset', only: /patient/ };
  await b.stop();
  expect(await answerers(RECORD)).toEqual(['c']);
});

test('a transaction signed by asch-js goes through and is read back', async () => {
  const { ask, chain } = await startAschPool();
  const transaction = aschJs.transaction.createTransaction('A1', 1000, 'note', SECRET);
  const sent = await ask('/peer/transactions', {
    json: { transaction },
    headers: { magic: MAGIC },
  });
  expect(sent.json).toEqual({ success: true, transactionId: transaction.id });

  for (let round = 0; round < 10; round++) {
    const pending = await ask(`/api/transactions/unconfirmed/get?id=${transaction.id}`);
    expect(pending.headers.get('x-sim-node')).toBe(sent.headers.get('x-sim-node'));
    expect(pending.json.transaction.id).toBe(transaction.id);
  }
  chain.forge();
  const confirmed = await ask(`/api/v2/transactions/${transaction.id}`);
  expect(confirmed.json.transaction).toMatchObject({ id: transaction.id, height: 101 });
});

test('once a record is seen confirmed, it is readable', async () => {
  const { ask, chain, c } = await startAschPool({ pool: { writers: { records: ['a'] } } });
  c.records.freeze();
  const json = { secret: SECRET, fee: '10000000', type: 1000, args: '["patient-1","allergy"]' };
  const sent = await ask('/api/chains/records/transactions/unsigned', { method: 'PUT', json });
  chain.forge();
  const lookup = await ask(`/api/chains/records/transactions/${sent.json.transactionId}`);
  expect(lookup.json.success).toBe(true);
  for (let round = 0; round < 10; round++) expect((await ask(RECORD)).text).toContain('allergy');
});

test('writes go to the named writers alone', async () => {
  const { ask, b } = await startAschPool({ pool: { writers: ['b'] } });
  for (let amount = 1; amount <= 10; amount++) {
    const json = { ...transfer, args: [amount, 'A1'] };
    const reply = await ask('/api/transactions', { method: 'PUT', json });
    expect(reply.headers.get('x-sim-node')).toBe('b');
  }
  await b.stop();
  expect((await ask('/api/transactions', { method: 'PUT', json: transfer })).json.success).toBe(
    false,
  );
});

test('a write that a node refused before applying goes to another', async () => {
  const pool = { writers: ['a', 'b', 'c'] };
  const { ask, a, b } = await startAschPool({ chain: { blockTime: 10_000 }, pool });
  a.faults = b.faults = { booting: true };
  const reply = await ask('/api/transactions', { method: 'PUT', json: transfer });
  expect([reply.json.success, reply.headers.get('x-sim-node')]).toEqual([true, 'c']);
});

test('an undeclared POST is sent once, and one declared a read is retried', async () => {
  const { ask, nodes, arrivals, reload, settings } = await startAschPool();
  for (const node of nodes) node.faults = { answer: 'drop', only: /search/ };
  const search = () => ask('/api/dapps/records/search', { json: { patient: 'p' } });
  expect((await search()).json.error).toMatch(/unknown/);
  expect(arrivals('search')).toHaveLength(1);

  nodes[2]!.heal();
  const routes = [{ match: 'POST /api/chains/records/search', kind: 'read' }];
  await reload({ pools: { main: { ...settings.pools.main, routes } } });
  for (let round = 0; round < 10; round++) expect((await search()).json.success).toBe(true);
});

test('replies name their request and height, and a client can ask for at least a height', async () => {
  const { ask, chain } = await startAschPool({ chain: { blockTime: 2000 } });
  const [first, second] = [await ask(BALANCE), await ask(RECORD)];
  expect([first.height, second.height]).toEqual([100, 60]);
  expect(first.headers.get('x-request-id')).not.toBe(second.headers.get('x-request-id'));

  const atLeast = (height: string) =>
    ask(RECORD, { headers: { 'x-chainvane-min-height': height } });
  const waiting = atLeast('61');
  chain.forge();
  expect((await waiting).height).toBe(61);
  expect((await atLeast('70')).status).toBe(503);
  expect((await atLeast('soon')).status).toBe(400);
});
