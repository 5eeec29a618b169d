import { Contract, ContractFactory, JsonRpcProvider, Wallet, WebSocketProvider } from 'ethers';
import * as viem from 'viem';
import { privateKeyToAccount } from 'viem/accounts';
import { foundry } from 'viem/chains';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { startBalancer } from '../support/balancer.js';
import { AnvilNetwork, KEY, startAnvil } from './anvil.js';
import { call, connect } from './mock-pool.js';

const SIGNATURES = [
  'function set(uint256)',
  'function get() view returns (uint256)',
  'event Set(uint256 value)',
] as const;
/** With no argument it returns slot 0. With one, it stores it there and logs it. */
const RUNTIME = `36600410600f575f545f5260205ff35b600435805f555f527f${viem.toEventSelector('Set(uint256)').slice(2)}60205fa100`;
const BYTECODE = `0x60${(RUNTIME.length / 2).toString(16)}8060095f395ff3${RUNTIME}` as const;

async function startFleet(lags: number[], blockTime = '1s') {
  const anvils = await Promise.all(lags.map((lag, index) => startAnvil('abc'[index]!, lag)));
  const network = new AnvilNetwork(anvils);
  for (let block = 0; block < 5; block++) await network.mine();
  const nodes = anvils.map(({ name, url, socketUrl }) => ({ name, url, socketUrl }));
  const balancer = await startBalancer({ pools: { main: { chain: 'evm', blockTime, nodes } } });
  const mine = async () => {
    await network.mine();
    await expect.poll(() => balancer.served()).toBe(network.blocks.length);
  };
  return { ...balancer, anvils, network, mine };
}

/** What an application does, in one library's terms. `mined` waits while a block is mined. */
type Library = (
  url: string,
  mined: <Receipt>(wait: Promise<Receipt>) => Promise<Receipt>,
  heard: { values: bigint[]; heights: number[]; errors: unknown[] },
) => Promise<{
  set(value: bigint): Promise<unknown>;
  get(): Promise<bigint>;
  history(): Promise<bigint[]>;
  close(): Promise<void>;
}>;

const withViem: Library = async (url, mined, heard) => {
  const abi = viem.parseAbi(SIGNATURES);
  const transport = viem.http(url, { retryCount: 0, batch: true });
  const client = viem
    .createWalletClient({
      account: privateKeyToAccount(KEY),
      chain: foundry,
      transport,
      pollingInterval: 50,
    })
    .extend(viem.publicActions);
  const wait = (hash: viem.Hex) => mined(client.waitForTransactionReceipt({ hash }));
  const { contractAddress } = await wait(await client.deployContract({ abi, bytecode: BYTECODE }));
  const contract = { abi, address: contractAddress! };

  const live = viem.createPublicClient({
    transport: viem.webSocket(url.replace('http', 'ws'), { reconnect: false, retryCount: 0 }),
  });
  const onError = (error: unknown) => heard.errors.push(error);
  const stops = [
    live.watchBlockNumber({
      onError,
      onBlockNumber: (height) => heard.heights.push(Number(height)),
    }),
    live.watchContractEvent({
      ...contract,
      onError,
      onLogs: (logs) => heard.values.push(...logs.map(({ args }) => args.value!)),
    }),
  ];
  await live.getChainId();
  await live.getGasPrice();
  return {
    set: async (value) =>
      wait(await client.writeContract({ ...contract, functionName: 'set', args: [value] })),
    get: () => client.readContract({ ...contract, functionName: 'get' }),
    history: async () =>
      (await client.getContractEvents({ ...contract, fromBlock: 0n })).map(
        ({ args }) => args.value!,
      ),
    async close() {
      for (const stop of stops) stop();
      await live.getChainId();
      (await live.transport.getRpcClient()).close();
    },
  };
};

const withEthers: Library = async (url, mined, heard) => {
  // Left on, the library's own 250 ms cache would reuse a nonce on a chain this quick.
  const provider = new JsonRpcProvider(url, undefined, { pollingInterval: 50, cacheTimeout: -1 });
  const deployed = await new ContractFactory(
    SIGNATURES,
    BYTECODE,
    new Wallet(KEY, provider),
  ).deploy();
  await mined(deployed.waitForDeployment());
  const contract = new Contract(deployed.target, SIGNATURES, deployed.runner);

  const live = new WebSocketProvider(() => new WebSocket(url.replace('http', 'ws')));
  for (const source of [provider, live])
    await source.on('error', (error) => heard.errors.push(error));
  await live.on('block', (height) => heard.heights.push(height));
  await contract.connect(live).on('Set', (value) => heard.values.push(value));
  await live.getBlockNumber();
  return {
    set: async (value) => mined((await contract.set!(value)).wait()),
    get: () => contract.get!(),
    history: async () => (await contract.queryFilter('Set')).map(({ data }) => BigInt(data)),
    async close() {
      provider.destroy();
      await live.destroy();
    },
  };
};

test.for([
  ['viem', withViem],
  ['ethers', withEthers],
] as const)('%s works unchanged through lag, a fork and a kill', async ([, library]) => {
  const { url, anvils, network, mine, stateOf } = await startFleet([0, 1, 3]);
  const [a, b, c] = anvils;
  const heard = { values: [], heights: [], errors: [] };
  const app = await library(url, async (wait) => (await Promise.all([wait, mine()]))[0], heard);
  onTestFinished(app.close);
  const setAndGet = async (value: bigint) => {
    await app.set(value);
    expect(await app.get()).toBe(value);
  };
  await setAndGet(1n);

  network.members = [a!, b!];
  while (c!.height < a!.height + 3) await c!.mine([], 1);
  await expect.poll(() => stateOf('c')).toBe('forked');
  await setAndGet(2n);

  b!.lag = 0;
  await network.spread();
  await setAndGet(3n);
  network.members = [b!];
  await a!.kill();
  await setAndGet(4n);
  await setAndGet(5n);

  expect(await app.history()).toEqual([1n, 2n, 3n, 4n, 5n]);
  await expect
    .poll(() => heard)
    .toEqual({ values: [1n, 2n, 3n, 4n, 5n], heights: [7, 8, 9, 10, 11], errors: [] });
});

test('a resent transaction is a success, and is seen while it is pending', async () => {
  const { ask, url } = await startFleet([0, 0, 0]);
  const rpc = async (method: string, ...params: unknown[]) =>
    (await ask('/', { json: call(method, params) })).json.result;
  const pending = await (await connect(url)).subscribe('newPendingTransactions', true);
  const account = privateKeyToAccount(KEY);
  const to = account.address;
  const fields = { chainId: foundry.id, to, gas: 21_000n, maxFeePerGas: 10n ** 10n };
  const raw = await account.signTransaction(fields);
  const hash = viem.keccak256(raw);
  for (let round = 0; round < 5; round++) {
    expect(await rpc('eth_sendRawTransaction', raw)).toBe(hash);
    expect(await rpc('eth_getTransactionCount', to, 'pending')).toBe('0x1');
    expect(await rpc('eth_getTransactionByHash', hash)).toMatchObject({ blockNumber: null });
  }
  await expect.poll(pending.results).toMatchObject([{ hash, nonce: '0x0' }]);
});

test('a filter on a real node gives each block once', async () => {
  const { ask, mine, anvils } = await startFleet([0, 0, 0]);
  const { result: id } = (await ask('/', { json: call('eth_newBlockFilter') })).json;
  await mine();
  const { hash } = await anvils[0]!.rpc('eth_getBlockByNumber', 'latest', false);
  const use = async (method: string) => (await ask('/', { json: call(method, [id]) })).json.result;
  expect(await use('eth_getFilterChanges')).toEqual([hash]);
  expect(await use('eth_getFilterChanges')).toEqual([]);
  expect(await use('eth_uninstallFilter')).toBe(true);
});
