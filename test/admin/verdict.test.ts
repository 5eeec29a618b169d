import { expect, it } from 'vitest';
import { startEvmPool } from '../evm/mock-pool.js';
import { BALANCE, RECORD, startAschPool } from '../support/asch-pool.js';
import { runCli } from '../support/cli.js';
import { FLOWING, keepAsking, scrape, startWatchedPool, timelineOf } from './support.js';

type Running = Pick<Awaited<ReturnType<typeof startAschPool>>, 'status' | 'admin'>;
const verdictOf = (lb: Running) => lb.status().pools[0]!.verdict;
const statusText = async (lb: Running) => (await runCli(['status', '--admin', lb.admin])).stdout;

it('says that a host is busy, in its row and the timeline, and when that ends', async () => {
  const lb = await startWatchedPool({ chain: FLOWING });
  lb.agent.load = { cpu: 1, memory: 0.4, residual: 0.12 };
  const entry = 'busy: a is busy: its host uses 100% of its CPU and 40% of its memory';
  await expect.poll(() => timelineOf(lb.status(), 'a'), { timeout: 30_000 }).toContain(entry);
  const text = await statusText(lb);
  expect(text).toMatch(/^Pool main: Needs attention\. a is busy/);
  expect(text).toMatch(/^a +busy /m);
  expect(text).toMatch(/Live forecast error.*\n.*\nlast-value +\d/);
  expect((await scrape(lb.admin)).sum('condition', 'node="a"', 'kind="busy"')).toBe(1);

  lb.agent.load = { cpu: 0.4, memory: 0.4, residual: 0.6 };
  await expect
    .poll(() => timelineOf(lb.status(), 'a').at(-1))
    .toMatch(/^recovered: a has headroom again/);
});

it('says that a host is busy while it hovers at the limit', async () => {
  const lb = await startWatchedPool({ chain: FLOWING });
  const loads = [0.86, 0.82].map((cpu) => ({ cpu, memory: 0.1, residual: 0.3 }));
  keepAsking(async () => (lb.agent.load = loads[Math.floor(Date.now() / 1000) % 2]!));
  await expect.poll(() => lb.node('a').verdict.state, { timeout: 30_000 }).toBe('busy');
});

it('raises no alarm as it starts', async () => {
  const lb = await startAschPool({ chain: FLOWING });
  await expect.poll(() => verdictOf(lb).state).toBe('healthy');
  expect(lb.eventKinds()).toEqual(['start']);
});

it('is not healthy while every read gets a 500 from nodes that pass their probes', async () => {
  const lb = await startAschPool({ chain: FLOWING, pool: { cache: false } });
  for (const node of lb.nodes) node.faults.storageError = true;
  keepAsking(() => Promise.all([lb.ask('/api/v2/accounts/A1'), lb.ask(RECORD)]));
  await expect.poll(() => verdictOf(lb).state).toBe('not-serving');
  expect(lb.status().pools[0]!.traffic.failedRatio).toBe(1);
  expect((await scrape(lb.admin)).sum('request_failures_total')).toBeGreaterThan(5);
});

it('marks the one node that gives errors, while its clients are served by the others', async () => {
  const lb = await startAschPool({ chain: FLOWING, pool: { cache: false } });
  lb.b.faults.storageError = true;
  await expect
    .poll(async () => (await lb.answerers(BALANCE), lb.node('b').verdict.state))
    .toBe('failing');
  expect(await lb.answerers(BALANCE)).not.toContain('b');
  expect(verdictOf(lb)).toMatchObject({
    state: 'degraded',
    reason: expect.stringMatching(/^b failed/),
  });
});

it("counts a JSON-RPC node's errors under HTTP 200, and not a caller's mistakes", async () => {
  const lb = await startEvmPool([0, 0], { cache: false });
  lb.stub('eth_call', () => ({ error: { code: 3, message: 'execution reverted' } }));
  lb.stub('eth_getBalance', () => ({ error: { code: -32000, message: 'input/output error' } }));
  for (let sent = 0; sent < 10; sent++) await lb.rpc('eth_call', { to: '0x1' }, 'latest');
  expect((await scrape(lb.admin)).sum('request_failures_total')).toBe(0);
  keepAsking(() => lb.rpc('eth_getBalance', '0x1', 'latest'));
  await expect.poll(() => verdictOf(lb).state).toBe('not-serving');
});

it('says "Not serving" while every read is refused, and notes its start and its end', async () => {
  const lb = await startAschPool({ nodes: 2, chain: FLOWING, pool: { cache: false } });
  for (const node of lb.nodes) node.faults = { answer: 'html', only: /getBalance|patient/ };
  keepAsking(() => Promise.all([lb.ask(BALANCE), lb.ask(RECORD)]));
  await expect.poll(() => verdictOf(lb)).toMatchObject({ state: 'not-serving', tone: 'bad' });
  expect(await statusText(lb)).toMatch(/^Pool main: Not serving\./);
  expect((await scrape(lb.admin)).sum('pool_verdict', 'state="not-serving"')).toBe(1);
  await expect
    .poll(() => timelineOf(lb.status()).join())
    .toMatch(/not-serving: main: each of the last \d+ reads failed/);

  for (const node of lb.nodes) node.heal();
  await expect
    .poll(() => timelineOf(lb.status()).join(), { timeout: 45_000 })
    .toContain('recovered: main: reads are answered again');
});

it("gives each row its worst ledger, and keeps the main ledger's state in the JSON", async () => {
  const lb = await startAschPool({ nodes: 4, chain: FLOWING });
  lb.b.records.fork(2, 'rival');
  await expect.poll(() => lb.node('b').verdict.state).toBe('forked');
  expect(await statusText(lb)).toMatch(/^b +forked /m);

  for (const node of lb.nodes) node.faults.sideChain = 'dead';
  await expect.poll(() => verdictOf(lb).state).toBe('partly-down');
  expect((await statusText(lb)).match(/^[a-d] +down /gm)).toHaveLength(4);
  expect(lb.node('c').ledgers.records!.state).toBe('down');
  await expect.poll(() => lb.node('c').state).toBe('healthy');
});

it("tells the order of restarts when a follower's side chain died with the forger's", async () => {
  const lb = await startAschPool({ chain: { forging: 'slots' } });
  await expect.poll(() => lb.status().pools[0]!.ledgers[1]?.writers).toEqual(['a']);
  for (const node of lb.nodes) node.faults.sideChain = 'dead';
  await expect
    .poll(() => lb.node('b').verdict.reason)
    .toContain('restart a first, and only then b');
  expect(lb.node('a').verdict.reason).toContain('restart it first');
  lb.a.faults.sideChain = 'starting';
  await expect
    .poll(() => lb.node('b').verdict.reason)
    .toContain('wait until its forger a has started');
});

it('warns of a single copy when followers are stuck, and not while they poll', async () => {
  const lb = await startAschPool({ chain: { forging: 'slots', blockTime: 1000 } });
  const start = lb.served('records')!;
  const seen = new Set<string>();
  await expect
    .poll(
      () => (lb.status().pools[0]!.warnings.forEach((one) => seen.add(one)), lb.served('records')),
    )
    .toBeGreaterThan(start + 5);
  expect([...seen].join()).not.toContain('single copy');

  for (const follower of [lb.b, lb.c]) follower.records.freeze();
  await expect
    .poll(() => lb.status().pools[0]!.warnings.join(), { timeout: 30_000 })
    .toContain('records: a holds the single copy');
});

it('asks for --force before the last node that works is drained', async () => {
  const lb = await startAschPool({ chain: FLOWING, pool: { cache: false } });
  for (const node of [lb.a, lb.b]) node.faults = { answer: 'html', only: /getBalance/ };
  keepAsking(() => Promise.all(Array.from({ length: 5 }, () => lb.ask(BALANCE))));
  await expect
    .poll(() => ['a', 'b'].map((name) => lb.node(name).verdict.state))
    .toEqual(['failing', 'failing']);
  const drain = (...args: string[]) => runCli(['drain', ...args, '--admin', lb.admin]);
  expect(await drain('c')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/c is the last .*--force/),
  });
  expect((await drain('b')).code).toBe(0);
  expect((await drain('c', '--force')).stdout).toContain('c was drained by force');
});
