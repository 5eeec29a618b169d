import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, it, onTestFinished, type TestContext } from 'vitest';
import { spend } from '../../bench/bitcoin/coins.js';
import { RegtestNetwork } from '../../bench/bitcoin/regtest-network.js';
import { loadConfig } from '../../src/config/load-config.js';
import { poolOf, startBalancer } from '../support/balancer.js';
import { runCli, scratchDir } from '../support/cli.js';
import { needProgram } from '../support/programs.js';

type Layout = Record<string, string[]>;

async function startNetwork(context: TestContext, layout: Layout = { a: [], b: [], c: [] }) {
  needProgram('litecoind', context);
  const network = await RegtestNetwork.start(layout);
  onTestFinished(() => network.stop());
  return network;
}

async function front(network: RegtestNetwork, pool = {}, settings = {}) {
  const main = { ...poolOf([...network.nodes], { chain: 'bitcoin' }), ...pool };
  const balancer = await startBalancer({ pools: { main }, ...settings });
  await expect.poll(balancer.served).toBe(await network.nodes[0]!.call('getblockcount'));
  const rpc = async (method: string, params: unknown = [], path = '/') =>
    (await balancer.ask(path, { json: { id: 1, method, params } })).json;
  return { ...balancer, rpc };
}

it('answers as a node does, in both envelopes, in batches and with errors', async (context) => {
  const network = await startNetwork(context);
  const { ask, rpc } = await front(network);
  const a = network.node('a');
  const hash = await a.call('getblockhash', 5);
  expect(await rpc('getblockhash', { height: 5 })).toEqual({ result: hash, error: null, id: 1 });
  expect((await rpc('getblock', [hash, 2])).result).toEqual(await a.call('getblock', hash, 2));

  const beyond = await ask('/', { json: { method: 'getblockhash', params: [9999] } });
  expect([beyond.status, beyond.json.error.code]).toEqual([500, -8]);
  const batch = await ask('/', {
    json: [
      { jsonrpc: '2.0', id: 'x', method: 'getblockheader', params: [hash] },
      { id: 'x', method: 'getblock', params: ['0'.repeat(64)] },
      { id: 3, method: 'stop' },
      { id: 4, method: 'getblockcount' },
    ],
  });
  expect(batch.json).toMatchObject([
    { id: 'x', result: { height: 5 } },
    { id: 'x', error: { code: -5 } },
    { id: 3, error: { message: 'stop is denied by the balancer' } },
    { id: 4, result: 106 },
  ]);
  expect(network.nodes.every((node) => node.isRunning)).toBe(true);
});

it('never serves an old count of confirmations, and ends a wait at the next block', async (context) => {
  const network = await startNetwork(context);
  const { rpc } = await front(network);
  const tip = (await rpc('getbestblockhash')).result;
  expect((await rpc('getblock', [tip])).result.confirmations).toBe(1);
  const waiting = rpc('waitforblockheight', [107]);
  const [next] = await network.mine(network.node('b'));
  expect((await waiting).result).toEqual({ hash: next, height: 107 });
  expect((await rpc('getblock', [tip])).result).toMatchObject({
    confirmations: 2,
    nextblockhash: next,
  });
});

it('finds the one node that has an index, and the mempool when none has', async (context) => {
  const network = await startNetwork(context, {
    a: [],
    b: [],
    c: ['-txindex', '-blockfilterindex'],
  });
  // Without an index, a node finds a transaction only by its unspent outputs.
  const spent = spend(network.coins.pop()!);
  for (const { hex } of [spent, spend(spent.coins[0]!)]) {
    await network.node('a').call('sendrawtransaction', hex);
  }
  await network.mine(network.node('a'));
  await network.untilAgreed(network.nodes);
  const { rpc, stateOf } = await front(network, { cache: false });
  const { txid } = network.coins[0]!;
  for (let height = 1; height <= 20; height++) {
    expect((await rpc('getrawtransaction', [txid, 1])).result.txid).toBe(txid);
    const hash = (await rpc('getblockhash', [height])).result;
    expect((await rpc('gettxoutproof', [[spent.txid]])).error).toBeNull();
    expect((await rpc('getblockfilter', [hash])).result).toHaveProperty('filter');
  }

  await network.node('c').stop();
  await expect.poll(() => stateOf('c')).toBe('down');
  const pooled = spend(network.coins.pop()!);
  for (const name of ['a', 'b']) await network.node(name).call('sendrawtransaction', pooled.hex);
  expect((await rpc('getrawtransaction', [pooled.txid])).result).toBe(pooled.hex);
});

it('shows a send in the mempool, and takes its child, before it has spread', async (context) => {
  const network = await startNetwork(context);
  const { rpc } = await front(network);
  for (const node of network.nodes) await network.isolate(node);
  let coin = network.coins.pop()!;
  for (let turn = 0; turn < 8; turn++) {
    const sent = spend(coin);
    expect((await rpc('sendrawtransaction', [sent.hex])).result).toBe(sent.txid);
    expect((await rpc('getrawmempool')).result).toContain(sent.txid);
    expect((await rpc('gettxout', [coin.txid, coin.index])).result).toBeNull();
    expect((await rpc('gettxout', [sent.txid, 0])).result).not.toBeNull();
    coin = sent.coins[0]!;
  }
});

it('keeps 300 callers at once within the work queues', async (context) => {
  const network = await startNetwork(context);
  const { rpc } = await front(network, { cache: false, timeouts: { queue: '30s' } });
  const replies = await Promise.all(
    Array.from({ length: 300 }, (_, index) =>
      rpc('getblockstats', [106, Array(1 + index).fill('avgfee')]),
    ),
  );
  expect(replies.filter(({ error }) => error)).toEqual([]);
  for (const { cookieFile } of network.nodes) {
    expect(readFileSync(join(cookieFile, '../debug.log'), 'utf8')).not.toContain(
      'work queue depth exceeded',
    );
  }
});

it('confirms a send, and sends it again when the only node that had it is lost', async (context) => {
  const network = await startNetwork(context);
  const { ask, rpc, balancer } = await front(network, { blockTime: '500ms' });
  for (const node of network.nodes) await network.isolate(node);
  const { hex, txid } = spend(network.coins.pop()!);
  expect((await rpc('sendrawtransaction', [hex])).result).toBe(txid);
  expect((await rpc('getrawtransaction', [txid])).result).toBe(hex);

  const holds = (node: (typeof network.nodes)[number]) =>
    node.call<string[]>('getrawmempool').then((ids) => ids.includes(txid));
  for (const node of network.nodes) if (await holds(node)) await node.stop();
  await network.connect();
  const miner = network.node('a');
  await expect
    .poll(() => network.mine(miner).then(() => miner.call('gettxout', txid, 0, false)), {
      interval: 500,
      timeout: 40_000,
    })
    .not.toBeNull();
  await expect.poll(() => balancer.pools[0]!.writes.pendingCount).toBe(0);

  const second = spend(network.coins.pop()!);
  const json = { id: 1, method: 'sendrawtransaction', params: [second.hex] };
  const confirmed = ask('/', { json, headers: { 'x-chainvane-wait': 'confirmed' } });
  await expect.poll(() => miner.call('getrawmempool')).toContain(second.txid);
  await network.mine(miner);
  expect(await confirmed).toMatchObject({ status: 200, json: { result: second.txid } });
});

it('finds its writes again after a reorganisation, on nodes with no index', async (context) => {
  const network = await startNetwork(context);
  const { rpc, served, balancer, eventKinds } = await front(network, { blockTime: '500ms' });
  const [a, c] = [network.node('a'), network.node('c')];
  const { hex, txid } = spend(network.coins.pop()!);
  await rpc('sendrawtransaction', [hex]);
  for (const node of network.nodes)
    await expect.poll(() => node.call('getrawmempool')).toEqual([txid]);
  await network.isolate(c);
  await network.mine(a);
  await expect.poll(() => balancer.pools[0]!.writes.pendingCount).toBe(0);

  // More work is not enough while one node alone has it.
  await network.mine(c, 4);
  await expect.poll(eventKinds).toContain('forked');
  await network.mine(c, 4);
  expect(await rpc('waitforblockheight', [108, 4000])).toMatchObject({ result: { height: 107 } });

  await network.connect();
  await expect.poll(served).toBe(114);
  await expect.poll(() => balancer.pools[0]!.writes.list()).toEqual([]);
  expect(eventKinds().filter((kind) => /reorg|write/.test(kind))).toEqual(['reorg']);
});

it('offers a send to another node when the one that took it is cut off', async (context) => {
  const network = await startNetwork(context, { a: [], b: [] });
  const { rpc } = await front(network, { blockTime: '500ms' });
  await network.isolate(network.node('a'));
  const { hex, txid } = spend(network.coins.pop()!);
  await rpc('sendrawtransaction', [hex]);
  for (const node of network.nodes)
    await expect.poll(() => node.call('getrawmempool')).toEqual([txid]);
});

it('serves litecoin-cli unchanged, with a key as its password and a wallet on one node', async (context) => {
  const network = await startNetwork(context);
  const b = network.node('b');
  await b.call('createwallet', 'hot');
  const { url } = await front(
    network,
    { wallets: { hot: 'b' } },
    { clients: [{ name: 'cli', key: 'a-key-of-the-client' }] },
  );
  const flags = [
    '-regtest',
    `-datadir=${scratchDir()}`,
    `-rpcport=${new URL(url).port}`,
    '-rpcuser=cli',
  ];
  const cli = async (...args: string[]) =>
    (
      await promisify(execFile)('litecoin-cli', [
        ...flags,
        '-rpcpassword=a-key-of-the-client',
        ...args,
      ])
    ).stdout.trim();

  expect(await cli('getblockcount')).toBe('106');
  expect(await cli('-named', 'getblockhash', 'height=3')).toBe(await b.call('getblockhash', 3));
  expect(JSON.parse(await cli('-getinfo'))).toMatchObject({ blocks: 106, chain: 'regtest' });
  await expect(cli('getblockhash', '9999')).rejects.toThrow('Block height out of range');
  await expect(cli('-rpcpassword=wrong', 'getblockcount')).rejects.toThrow('Authorization failed');
  await expect(cli('-rpcwallet=hot', 'dumpprivkey', 'x')).rejects.toThrow('403');
  for (let turn = 0; turn < 6; turn++) {
    const address = await cli('-rpcwallet=hot', 'getnewaddress');
    expect(await b.call('getaddressinfo', address)).toMatchObject({ ismine: true });
  }
});

it('is recognised by init with cookie files, which are read again after a restart', async (context) => {
  const network = await startNetwork(context, { a: [], b: [] });
  const cwd = scratchDir();
  const urls = network.nodes.map(({ name, origin }) => `${name}=${origin}`);
  expect((await runCli(['init', ...urls], { cwd })).stderr).toContain('password or cookieFile');

  const cookies = network.nodes.flatMap(({ name, cookieFile }) => [
    '--cookie-file',
    `${name}=${cookieFile}`,
  ]);
  const { stdout } = await runCli(['init', ...urls, ...cookies], { cwd });
  expect(stdout).toMatch(/a: bitcoin, version LitecoinCore:.*height 106[^]*Nothing to do/);
  const { chain, network: id, nodes } = loadConfig(join(cwd, 'chainvane.yaml')).pools.main!;
  const { rpc } = await front(network, {
    chain,
    network: id,
    nodes: nodes.map(({ name, url, cookieFile }) => ({ name, url, cookieFile })),
  });

  await Promise.all(network.nodes.map((node) => node.stop('SIGTERM')));
  await network.connect();
  await expect.poll(async () => (await rpc('getblockchaininfo')).result?.blocks).toBe(106);
});

it('is told by doctor of a peer that is cut off, and of one on its own branch', async (context) => {
  const network = await startNetwork(context, { a: [], b: [], c: [], d: [] });
  await network.isolate(network.node('c'));
  await network.isolate(network.node('d'));
  await network.mine(network.node('a'), 2);
  await network.mine(network.node('d'), 3);
  await network.untilAgreed(network.nodes.slice(0, 2));
  const urls = network.nodes.map(({ name, url }) => `${name}=${url}`);
  const { stdout } = await runCli(['init', '--json', '--watch', '1s', ...urls], {
    cwd: scratchDir(),
  });
  expect(JSON.parse(stdout).doctor.steps).toMatchObject([
    { check: 'forked', nodes: ['d'] },
    { check: 'not-replicating', nodes: ['c'] },
  ]);
});
