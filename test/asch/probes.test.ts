import { expect, test } from 'vitest';
import { MAGIC } from '../../src/simulator/asch/network.js';
import { clientOf, startAdapter } from './adapter-rig.js';

const VERSIONS = ['1.3', '1.4', '1.5'] as const;

test.each(VERSIONS)('%s: probes avoid /peer, and scan no table', async (version) => {
  const chain = { height: 500_000, recordsHeight: 500_000 };
  const { adapter, a, side, rolesAfter } = await startAdapter({ chain, node: { version } });
  await rolesAfter(2);
  expect(await adapter.blockId(clientOf(a), side, 1234)).toBe(a.records.idOf(1234));
  expect(await adapter.blockId(clientOf(a), side, 600_000)).toBeUndefined();
  expect(a.requests.filter(({ url }) => url.startsWith('/peer'))).toEqual([]);
  expect(a.rowsScanned).toBe(0);
});

test.each(VERSIONS)('%s: one request confirms a tip, and any change is seen', async (version) => {
  const setup = { chain: { forging: 'manual' as const }, node: { version } };
  const { adapter, a, chain, side } = await startAdapter(setup);
  for (const [ledger, copy] of Object.entries({ main: a.main, [side]: a.records })) {
    let known = await adapter.head(clientOf(a), ledger);
    const before = a.requestCount;
    expect(await adapter.head(clientOf(a), ledger, known)).toEqual(known);
    expect(a.requestCount - before).toBe(1);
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
});

test('a large side block is not downloaded again to confirm it', async () => {
  const { adapter, a, chain, side, classify, send } = await startAdapter({
    chain: { forging: 'manual' },
  });
  for (let note = 0; note < 30; note++) {
    const body = { secret: 's', type: 1000, args: ['p', `${note}`] };
    await send(classify('PUT', '/api/chains/records/transactions/unsigned', body), a);
  }
  chain.forge();
  const known = await adapter.head(clientOf(a), side);
  a.requests.length = 0;
  expect(await adapter.head(clientOf(a), side, known)).toEqual(known);
  expect(a.requests.map(({ url }) => url).join()).not.toContain(
    `lastBlockHeight=${known.height - 1}`,
  );
  a.records.fork(1);
  expect((await adapter.head(clientOf(a), side, known)).id).toBe(a.records.idOf(known.height));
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
