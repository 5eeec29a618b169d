import { expect, test } from 'vitest';
import { MAGIC } from '../../src/simulator/asch/network.js';
import { startFleet } from '../simulator/fleet.js';
import { RECORD } from '../support/asch-pool.js';
import { runCli, scratchDir } from '../support/cli.js';
import { SIDE, startLivePool, startPool } from './live-pool.js';

const KEY = 'a-key-for-research-0123456789abcdef';
const asResearcher = { headers: { 'x-api-key': KEY } };

test('init and serve send no node a wrong magic', async () => {
  const { nodes } = await startFleet(2, { blockTime: 200 });
  const cwd = scratchDir();
  const init = await runCli(['init', ...nodes.map(({ url }) => url)], { cwd });
  expect(init.stdout + init.stderr).toContain('chainvane.yaml');
  const served = await startPool();
  for (const node of [...nodes, ...served.nodes]) {
    expect([node.requestCount > 0, node.bans]).toEqual([true, []]);
  }
});

test.each([{}, { magic: MAGIC }, { network: MAGIC }])(
  "with %j, a wrong magic is answered in Asch's words, and a right one gets through",
  async (pool) => {
    const { transfer, arrivals, a, nodes } = await startPool({ pool });
    const wrong = await transfer(1, { magic: 'deadbeef' });
    expect([wrong.status, wrong.json]).toMatchObject([
      500,
      { error: 'Request is made on the wrong network', expected: MAGIC, received: 'deadbeef' },
    ]);
    expect(arrivals('/peer/')).toEqual([]);
    const right = await transfer(2);
    expect(right.json).toEqual({ success: true, transactionId: a.writes[0]!.transaction.id });
    expect(nodes.flatMap(({ bans }) => bans)).toEqual([]);
  },
);

test('1.3 does not take a client for a peer, nor a block from a read-only one', async () => {
  const config = {
    clients: [
      { name: 'research', key: KEY, readOnly: true },
      { name: 'local', addresses: ['127.0.0.1'] },
    ],
  };
  const { ask, transfer, arrivals, nodes } = await startPool({ node: { version: '1.3' }, config });
  expect((await transfer(1, { version: '1.3.6', port: '4096' })).json.success).toBe(true);
  expect(nodes.flatMap(({ addedPeers }) => addedPeers)).toEqual([]);
  const headers = { ...asResearcher.headers, magic: MAGIC, version: '' };
  expect((await ask('/peer/blocks', { json: {}, headers })).status).toBe(403);
  expect(arrivals('/peer/blocks')).toEqual([]);
});

test('a client that is denied records cannot read them from the raw ledger', async () => {
  const clientWith = (rules) => ({
    clients: [{ name: 'research', key: KEY, deny: [`${SIDE}/records/*`], ...rules }],
  });
  const { ask, reload, settings } = await startPool({ config: clientWith({}) });
  const statusOf = async (path: string) => (await ask(path, asResearcher)).status;
  const raw = [
    '/transactions',
    '/transactions/1',
    '/transactions/unconfirmed',
    '/blocks/after?lastBlockHeight=1',
  ];
  for (const prefix of [SIDE, '/api/dapps/records', '/api/chains/default']) {
    for (const path of raw) expect(await statusOf(prefix + path), prefix + path).toBe(403);
  }
  expect(await statusOf(`${SIDE}/blocks/height`)).toBe(200);

  await reload({ ...settings, ...clientWith({ allow: ['/api/*', `GET ${SIDE}/transactions`] }) });
  expect([await statusOf(`${SIDE}/transactions`), await statusOf(`${SIDE}/blocks/after`)]).toEqual([
    200, 403,
  ]);
});

test('on a long side chain, probes and reads scan it once for each block', async () => {
  const { nodes, chain, served, keepReading } = await startPool({
    chain: { recordsHeight: 500_000 },
  });
  const scans = () => Math.round(nodes.reduce((sum, node) => sum + node.rowsScanned, 0) / 500_000);
  const before = scans();
  const reader = keepReading();
  await reader.more(50);
  expect(scans()).toBe(before);
  chain.forge();
  await expect.poll(() => served('records')).toBe(500_001);
  await reader.more(50);
  expect((await reader.stop()).failed).toEqual([]);
  // Nodes that are probed at the same moment may each be asked.
  expect(scans() - before).toBeLessThanOrEqual(nodes.length);
});

test('a node of another network has no say in the default side chain', async () => {
  const before = ([, , c]) => {
    c.main.joinOtherNetwork();
    c.records.joinOtherNetwork();
    c.otherSideChains.push('aardvark');
  };
  const { ask, answerers, a, c, status } = await startLivePool({ before });
  expect(await answerers(RECORD.replace('/records/', '/default/'))).not.toContain('c');
  const json = { secret: 's', type: 1000, args: ['p', 'n'] };
  await ask('/api/chains/default/transactions/unsigned', { method: 'PUT', json });
  expect([a.writes.length, c.writes.length]).toEqual([1, 0]);
  await expect
    .poll(() => status().pools[0]!.ledgers.map(({ name }) => name))
    .toEqual(['main', 'records']);
});
