import { expect, test } from 'vitest';
import { logsAt } from '../../bench/mock-nodes/evm-chain.js';
import { startEvmPool, times } from './mock-pool.js';

test('filters reach their own node, even when nodes give out the same id', async () => {
  const { rpc, stub, nodes, calls, stateOf } = await startEvmPool();
  stub('eth_newFilter', () => ({ result: '0x01' }));
  stub('eth_getFilterChanges', ([id], { name }) => ({ result: [name, id] }));
  const ids = await times(20, async () => (await rpc('eth_newFilter', {})).result);
  const poll = async (id: string) => (await rpc('eth_getFilterChanges', id)).result;
  const owners = await times(20, (index) => poll(ids[index]));
  const makers = calls('eth_newFilter').map(({ node }) => [node, '0x01']);
  expect(owners.toSorted()).toEqual(makers.toSorted());
  expect(await times(20, (index) => poll(ids[index]))).toEqual(owners);

  const owner = nodes.find(({ name }) => name === owners[0][0])!;
  await owner.stop();
  await expect.poll(() => stateOf(owner.name)).toBe('down');
  for (const id of [ids[0], '0x01']) {
    expect((await rpc('eth_getFilterChanges', id)).error.message).toMatch(/^filter not found/);
    expect((await rpc('eth_uninstallFilter', id)).result).toBe(false);
  }
});

test('a node that gives no id for a filter is passed over', async () => {
  const { rpc, stub, nodes } = await startEvmPool([0, 0]);
  stub('eth_newFilter', (_, node) => ({ result: node === nodes[0] ? null : '0x7' }));
  for (const { result } of await times(8, () => rpc('eth_newFilter', {}))) {
    expect(result).toMatch(/^0x\w{16}7$/);
  }
});

/** A filter that, like a real one, gives each block once. */
async function startFilter(kind: 'Filter' | 'BlockFilter') {
  const pool = await startEvmPool([0, 0, 0]);
  let told = 1000;
  pool.stub(`eth_new${kind}`, () => ({ result: '0x1' }));
  pool.stub('eth_getFilterChanges', (_, { copy }) => {
    const result = [];
    while (told < copy.height) {
      result.push(kind === 'Filter' ? logsAt(copy, ++told)[0] : `0x${copy.idOf(++told)}`);
    }
    return { result };
  });
  const { result: id } = await pool.rpc(`eth_new${kind}`, {});
  const owner = pool.nodes.find(({ name }) => name === pool.calls(`eth_new${kind}`)[0].node)!;
  return { ...pool, owner, poll: () => pool.rpc('eth_getFilterChanges', id) };
}

test('no change is lost while the node that holds the filter is behind', async () => {
  const { owner, forge, poll } = await startFilter('Filter');
  owner.copy.fallBehind(1);
  const heard = [];
  for (let block = 0; block < 4; block++) {
    await forge();
    heard.push(...(await poll()).result);
  }
  expect(heard.map(({ blockNumber }) => Number(blockNumber))).toEqual([1001, 1002, 1003]);
});

test('a poll whose answer is lost is not sent again', async () => {
  const { owner, poll, calls } = await startFilter('Filter');
  owner.faults = { answer: 'drop' };
  expect(await poll()).toHaveProperty('error');
  expect(calls('eth_getFilterChanges')).toHaveLength(1);
});

test.for(['Filter', 'BlockFilter'] as const)(
  'a block that a %s names is served from then on',
  async (kind) => {
    const { ledger, poll, rpc } = await startFilter(kind);
    for (let block = 0; block < 3; block++) {
      ledger.forge();
      expect((await poll()).result).toHaveLength(1);
      expect(Number((await rpc('eth_blockNumber')).result)).toBe(ledger.height);
    }
  },
);
