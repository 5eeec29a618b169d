import { setTimeout as sleep } from 'node:timers/promises';
import { privateKeyToAccount } from 'viem/accounts';
import { expect, test } from 'vitest';
import { startBalancer } from '../support/balancer.js';
import { KEY, startAnvil } from './anvil.js';
import { ACCOUNT, call, connect, hex } from './mock-pool.js';

const account = privateKeyToAccount(KEY);
const transfer = (nonce: number) =>
  account.signTransaction({
    chainId: 31337,
    to: account.address,
    gas: 21_000n,
    maxFeePerGas: 10n ** 10n,
    nonce,
  });

/** One anvil that mines on demand, behind a balancer with no settings. */
async function start(flags = '') {
  const anvil = await startAnvil('a', 0, flags);
  await anvil.rpc('anvil_mine', hex(40));
  const nodes = [{ name: 'a', url: anvil.url }];
  const balancer = await startBalancer({ pools: { main: { chain: 'evm', nodes } } });
  const rpc = async (method: string, ...params: unknown[]) =>
    (await balancer.ask('/', { json: call(method, params) })).json;
  const nonce = async () =>
    Number((await rpc('eth_getTransactionCount', account.address, 'latest')).result);
  return { ...balancer, anvil, rpc, nonce };
}

test('the block in the receipt of a send is served from then on', async () => {
  const { rpc, nonce } = await start();
  for (let sent = 0; sent < 5; sent++) {
    expect(await nonce()).toBe(sent);
    const { result } = await rpc('eth_sendRawTransactionSync', await transfer(sent));
    expect(result.status).toBe('0x1');
  }
});

test('a send prompts a probe, so a read soon after it sees its block', async () => {
  const { rpc, nonce } = await start();
  let fresh = 0;
  for (let sent = 0; sent < 10; sent++) {
    await rpc('eth_sendRawTransaction', await transfer(sent));
    await sleep(200);
    if ((await nonce()) > sent) fresh++;
  }
  // Without the probe it is about two. A busy machine may miss a few.
  expect(fresh).toBeGreaterThanOrEqual(7);
});

test('a send can wait until its block is served', async () => {
  const { ask, nonce } = await start('--block-time 1');
  const json = call('eth_sendRawTransaction', [await transfer(0)]);
  expect((await ask('/', { json, headers: { 'x-chainvane-wait': 'confirmed' } })).status).toBe(200);
  expect(await nonce()).toBe(1);
});

test('an error that echoes the word "pruned" fails only its own call', async () => {
  const { rpc, url, anvil } = await start();
  const heads = await (await connect(url)).subscribe('newHeads');
  const { error } = await rpc('eth_call', { to: ACCOUNT }, hex(40), 'pruned');
  expect(error.message).toContain('pruned');
  expect((await rpc('eth_getBalance', ACCOUNT, hex(39))).result).toBe('0x0');
  await anvil.rpc('evm_mine');
  await expect.poll(heads.results).toMatchObject([{ number: hex(41) }]);
});

test("pruned state gives the node's own error, and its bound is found", async () => {
  const { rpc, node } = await start('--prune-history 10');
  for (let round = 0; round < 2; round++) {
    expect((await rpc('eth_getBalance', ACCOUNT, '0x2')).error.message).toMatch(/BlockOutOfRange/);
    await expect.poll(() => JSON.stringify(node('a'))).toMatch(/keeps state from block 3\d/);
  }
  expect((await rpc('eth_getBalance', ACCOUNT, hex(39))).result).toBe('0x0');
});
