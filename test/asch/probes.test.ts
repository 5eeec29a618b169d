import { expect, test } from 'vitest';
import { MAGIC } from '../../src/simulator/asch/network.js';
import { clientOf, startAdapter } from './adapter-rig.js';

const VERSIONS = ['1.3', '1.4', '1.5'] as const;

test.each(VERSIONS)(
  '%s: probes avoid /peer, and a pool reads each side block once',
  async (version) => {
    const chain = { height: 500_000, recordsHeight: 500_000 };
    const { adapter, a, nodes, side, rolesAfter } = await startAdapter({
      chain,
      node: { version },
    });
    await rolesAfter(1);
    const scans = () =>
      nodes.reduce((sum, node) => sum + Math.round(node.rowsScanned / 500_000), 0);
    const before = scans();
    await rolesAfter(3);
    expect(scans() - before).toBe(3);
    expect(await adapter.blockId(clientOf(a), side, 1234)).toBe(a.records.idOf(1234));
    expect(await adapter.blockId(clientOf(a), side, 600_000)).toBeUndefined();
    expect(a.requests.filter(({ url }) => url.startsWith('/peer'))).toEqual([]);
  },
);

test.each(VERSIONS)(
  '%s: a tip is confirmed with no scan, and any change is seen',
  async (version) => {
    const setup = { chain: { forging: 'manual' as const }, node: { version } };
    const { adapter, a, chain, side } = await startAdapter(setup);
    for (const [ledger, copy] of Object.entries({ main: a.main, [side]: a.records })) {
      let known = await adapter.head(clientOf(a), ledger);
      const [before, scanned] = [a.requestCount, a.rowsScanned];
      expect(await adapter.head(clientOf(a), ledger, known)).toEqual(known);
      expect([a.requestCount - before, a.rowsScanned]).toEqual([
        ledger === 'main' ? 1 : 2,
        scanned,
      ]);
      const changes = [
        () => copy.fork(1),
        () => chain.forge(3),
        () => chain.forge(500),
        () => copy.lag(400),
      ];
      for (const change of changes) {
        change();
        known = await adapter.head(clientOf(a), ledger, known);
        expect(known).toMatchObject({ height: copy.height, id: copy.idOf(copy.height) });
      }
    }
  },
);

test('a new side block is read by the route that is faster on this node', async () => {
  const { adapter, a, chain, clock, side } = await startAdapter({ chain: { forging: 'manual' } });
  const client = clientOf(a);
  const get = (path: string) => (
    clock.advance(path.includes('/after') ? 200 : 30),
    client.get(path)
  );
  for (let block = 0; block < 4; block++) {
    chain.forge();
    expect((await adapter.head({ ...client, get }, side)).id).toBe(a.records.idOf(61 + block));
  }
  expect(a.requests.filter(({ url }) => url.includes('/after'))).toHaveLength(1);
});

test('networks differ by their first block, and a magic is another name', async () => {
  const before = ([, , c]) => c.main.joinOtherNetwork();
  const { a, identities } = await startAdapter({ before, network: MAGIC });
  expect(identities.map(({ network }) => network === a.main.idOf(0))).toEqual([true, true, false]);
  expect(identities.map(({ networkAliases }) => networkAliases)).toEqual([
    [MAGIC],
    [MAGIC],
    ['5f5b3cf5'],
  ]);
  const own = await startAdapter({ network: 'abcd1234' });
  expect(own.identities[0]!.networkAliases).toEqual(['abcd1234']);
});

test('a side chain of another network, or of one node, does not become the default', async () => {
  const before = ([, b, c]) => {
    b.otherSideChains.push('abacus');
    c.main.joinOtherNetwork();
    c.otherSideChains.push('aardvark');
  };
  const { classify } = await startAdapter({ before });
  expect(classify('GET', '/api/chains/default/records/p').ledger).toBe('records');
  expect(classify('GET', '/api/chains/abacus/records/p').ledger).toBe('abacus');
  expect(classify('GET', '/api/chains/aardvark/records/p').code).toBe('no-ledger');
});
