import { describe, expect, it } from 'vitest';
import { Traffic } from '../../balancer/admin/traffic/traffic.js';
import { Conditions } from '../../balancer/admin/verdict/conditions.js';
import type { PoolFacts } from '../../balancer/admin/verdict/facts.js';
import { areProbesSlow, slowSymptoms } from '../../balancer/admin/verdict/slowness.js';
import { Trace } from '../../balancer/proxy/trace.js';
import type { Call } from '../../src/chains/call.js';
import { BALANCE, startAschPool } from '../support/asch-pool.js';
import { runCli } from '../support/cli.js';
import { ManualClock } from '../support/manual-clock.js';
import { FLOWING, keepAsking, scrape, timelineOf } from './support.js';

const NODES = ['a', 'b', 'c'];

interface Asked extends Partial<Pick<Trace, 'client' | 'route' | 'batchSize' | 'isEarly'>> {
  ms: number;
  /** The node's own part of `ms`. */
  nodeMs?: number;
  node?: string;
  url?: string;
  kind?: Call['kind'];
  overtook?: string;
  gaveUp?: boolean;
}

function watch() {
  const clock = new ManualClock();
  const [traffic, conditions] = [new Traffic(), new Conditions(clock)];
  const probes: Record<string, number> = { a: 2, b: 2, c: 2 };
  const told: string[] = [];
  let sent = 0;

  function finish({ ms, nodeMs = ms, url, kind = 'read', overtook, gaveUp, ...rest }: Asked) {
    const node = rest.node ?? NODES[sent % 3]!;
    const trace = Object.assign(new Trace('', clock.now() - ms), {
      ...{ pool: 'p', ledger: 'main', route: 'balance', client: 'ward', ms, ...rest },
      ...(gaveUp ? { outcome: 'cancelled' } : { outcome: 'good', node }),
    });
    const tried = { needed: 0, fleet: [], setAside: undefined, isHedge: false };
    if (overtook) trace.attempts.push({ ...tried, node: overtook, ms, result: 'cancelled' });
    trace.attempts.push({ ...tried, node, ms: nodeMs, result: trace.outcome, isHedge: !!overtook });
    const request = { method: 'GET', url: url ?? `/${sent}` };
    sent++;
    traffic.count(trace, { kind, route: trace.route, request } as Call, '');
  }

  /** Each of `asked` finishes five times a second. */
  function run(seconds: number, ...asked: Asked[]) {
    for (let second = 0; second < seconds; second++) {
      for (const one of asked) for (let count = 0; count < 5; count++) finish(one);
      clock.advance(1000);
      const nodes = NODES.map((name) => ({ name, probeMs: probes[name], ledgers: {} }));
      const ledgers = [{ name: 'main', serving: true }];
      const pool = { name: 'p', nodes, ledgers } as unknown as PoolFacts;
      const { latencies } = traffic.pools.of('p');
      traffic.roll(clock.now(), new Set(NODES));
      latencies.of('main').roll(clock.now(), areProbesSlow(pool));
      const symptoms = slowSymptoms(pool, latencies, (node) => traffic.nodes.of(node));
      for (const { type, symptom } of conditions.update(symptoms))
        told.push(type === 'began' ? symptom.reason : symptom.ending!);
    }
  }
  return { run, probes, told, ofLedger: () => told.filter((text) => text.startsWith('main')) };
}

const both = (ms: number, more: Partial<Asked> = {}) =>
  ['balance', 'record'].map((route) => ({ ms, route, ...more }));
const SLOW = 'main: clients wait about 900 ms for an answer, where 8 ms is usual';
const OVER = 'main: answers are no longer slow';

describe('a ledger', () => {
  it('is slow for as long as its clients wait, which never becomes usual', () => {
    const { run, ofLedger } = watch();
    run(60, ...both(8));
    run(7200, ...both(900));
    expect(ofLedger()).toEqual([SLOW]);
    run(15, ...both(8));
    expect(ofLedger()).toEqual([SLOW, OVER]);
  });

  it.each<[string, Asked, Partial<Asked>?]>([
    ['one query that was quick before', { ms: 8, url: '/same' }],
    ['requests that queue in the balancer', { ms: 8, url: '/same' }, { nodeMs: 8 }],
    ['clients that give up waiting', { ms: 8, url: '/same' }, { gaveUp: true }],
    ['writes that are acknowledged late', { ms: 8, url: '/same', kind: 'write' }],
  ])('is slow by %s', (_, asked, later) => {
    const { run, ofLedger } = watch();
    run(20, asked);
    run(25, { ...asked, ms: 900, ...later });
    expect(ofLedger()).toEqual([SLOW]);
  });

  it('is slow from the start when its probes are', () => {
    const { run, probes, ofLedger } = watch();
    Object.assign(probes, { a: 2000, b: 2000, c: 2000 });
    run(20, { ms: 2000 });
    expect(ofLedger()).toEqual(['main: clients wait about 2 s for an answer']);
  });

  it('makes one entry while half of the answers are late, now more and now fewer', () => {
    const { run, ofLedger } = watch();
    run(20, ...both(8));
    for (let round = 0; round < 20; round++) {
      run(20, ...both(900), ...both(900), ...both(8));
      run(20, ...both(900), ...both(8), ...both(8));
    }
    expect(ofLedger()).toEqual([SLOW]);
  });
});

describe('nothing is slow by', () => {
  it.each<[string, Asked[]]>([
    ["one client's heavy queries", [...both(3000, { client: 'export' }), { ms: 8 }]],
    ['heavier queries on one route of the only client', [{ ms: 3000 }]],
    ['heavy queries among light ones', [{ ms: 3000 }, { ms: 8 }, { ms: 8 }]],
    ['routes that are always heavy', ['logs', 'trace'].map((route) => ({ ms: 3000, route }))],
    ['large batches', both(3000, { batchSize: 100 })],
    ['writes that wait for confirmation', both(10_000, { kind: 'signed-write', nodeMs: 8 })],
    ['reads that ask for the next block', both(5000, { isEarly: true })],
    ['a wait that nobody minds', both(200)],
  ])('%s', (_, asked) => {
    const { run, told } = watch();
    run(20, ...both(8));
    run(600, ...asked);
    expect(told).toEqual([]);
  });

  it('a stall of three seconds', () => {
    const { run, told } = watch();
    run(20, ...both(8));
    run(1, ...Array.from({ length: 3 }, () => both(3000)).flat());
    run(60, ...both(8));
    expect(told).toEqual([]);
  });
});

describe('a node', () => {
  it.each<[string, Asked]>([
    ['late', { ms: 900, node: 'b' }],
    ['overtaken', { ms: 40, nodeMs: 8, node: 'a', overtook: 'b' }],
  ])('is slow when it alone is %s', (_, asked) => {
    const { run, told } = watch();
    run(20, { ms: 8 });
    run(60, asked, { ms: 8, node: 'a' }, { ms: 8, node: 'c' });
    run(20, { ms: 8 });
    expect(told).toEqual([expect.stringMatching(/^b is slow: \d+% of its/), 'b is no longer slow']);
  });

  it('is slow by its probes, with no traffic, and not for being as far away as the others', () => {
    const { run, probes, told } = watch();
    Object.assign(probes, { a: 300, b: 400, c: 300 });
    run(60);
    Object.assign(probes, { a: 2, c: 2 });
    run(15);
    expect(told).toEqual(['b is slow: it takes 400 ms to answer a probe']);
  });
});

it('shows in status, metrics and the timeline, for nodes that pass their probes', async () => {
  const lb = await startAschPool({ chain: FLOWING, pool: { cache: false } });
  await lb.answerers(BALANCE, 3);
  for (let count = 0; count < 10; count++) await lb.ask(BALANCE);
  for (const node of lb.nodes) node.faults = { slowMs: 1000, only: /getBalance/ };
  keepAsking(() => lb.ask(BALANCE));
  await expect
    .poll(() => timelineOf(lb.status()).join(), { timeout: 40_000 })
    .toContain('slow: main: clients wait about');
  expect((await runCli(['status', '--admin', lb.admin])).stdout).toMatch(/^Pool main: Slow\. main/);
  expect((await scrape(lb.admin)).sum('condition', 'node=""', 'kind="slow"')).toBe(1);
});
