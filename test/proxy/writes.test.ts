import { mkdirSync, readFileSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { writes } from '../../balancer/proxy/layers/writes.js';
import { ownResponse, type Service } from '../../balancer/proxy/service.js';
import { WriteJournal } from '../../balancer/proxy/writes/journal.js';
import { UnclaimedWrites } from '../../balancer/proxy/writes/unclaimed-writes.js';
import { WriteTracker } from '../../balancer/proxy/writes/write-tracker.js';
import { jsonAnswer } from '../../src/chains/answer.js';
import { refusals } from '../../src/chains/refusal.js';
import { scratchDir } from '../support/cli.js';
import { ask, scriptedFleet } from '../support/scripted-fleet.js';

const newChain = () => ({ minedAt: undefined as number | undefined, sends: 0 });

/** A shallow look-up never finds a transaction but by reading its block. */
async function start({
  chain = newChain(),
  dir = scratchDir(),
  height = 100,
  isShallow = false,
} = {}) {
  const lookup = {
    isShallow,
    find: async () => (isShallow ? undefined : chain.minedAt),
    transactionsIn: async (_: unknown, __: unknown, at: number) =>
      at === chain.minedAt ? ['tx'] : [],
  };
  const rig = await scriptedFleet([height, height], { adapter: { writes: lookup } });
  const journal = new WriteJournal(dir, () => undefined);
  onTestFinished(() => journal.close());
  const unclaimed = new UnclaimedWrites(journal, rig.clock, (event) => void rig.events.push(event));
  const tracker = new WriteTracker(rig.fleet, { journal, unclaimed });
  const node: Service = (_, respond) => {
    chain.sends++;
    const verdict = { outcome: 'good', transactions: ['tx'] } as const;
    return void respond({
      ...ownResponse(jsonAnswer(200, 'ok')),
      verdict,
      replica: rig.replica('a'),
    });
  };
  const send = (kind: 'write' | 'signed-write', awaitsConfirmation = false) =>
    ask(writes(tracker)(node), rig.request({ kind }, { awaitsConfirmation }));
  const acknowledge = async (kind: 'write' | 'signed-write') => {
    const { results } = send(kind);
    await expect.poll(() => results, { interval: 1 }).toHaveLength(1);
  };
  return { ...rig, dir, chain, journal, unclaimed, tracker, send, acknowledge };
}

describe('an acknowledged write', () => {
  test('is confirmed, for a client that waits, only when two nodes hold its block', async () => {
    const { send, chain, nodes, grow, tracker } = await start();
    const { results } = send('write', true);
    chain.minedAt = 101;
    await grow([nodes[0]!], 1);
    expect([results, tracker.pendingCount]).toEqual([[], 1]);
    await grow([nodes[1]!], 1);
    expect([results, tracker.list()]).toMatchObject([[{ height: 101 }], []]);
  });

  test('names its transaction to a client whose wait runs out', async () => {
    const { send, run } = await start();
    const { results, abort } = send('write', true);
    await run();
    abort!(refusals.timedOut);
    await run();
    expect(results).toMatchObject([
      { code: 'unconfirmed', message: expect.stringMatching(/is tx$/) },
    ]);
  });

  test('is never sent again if a node signed it, and its loss is reported', async () => {
    const { acknowledge, chain, nodes, grow, tracker, eventKinds } = await start();
    await acknowledge('write');
    await grow(nodes, 14);
    expect([chain.sends, eventKinds()]).toEqual([1, ['write-lost']]);
    expect(tracker.list()).toMatchObject([{ state: 'lost', transaction: 'tx', node: 'a' }]);
    chain.minedAt = 115;
    await grow(nodes, 1);
    expect([tracker.list(), eventKinds().at(-1)]).toEqual([[], 'write-found']);
  });

  test('is listed and sent again if it is signed and a reorg drops it', async () => {
    const { acknowledge, chain, nodes, grow, run, events } = await start();
    await acknowledge('signed-write');
    chain.minedAt = 101;
    await grow(nodes, 1);
    chain.minedAt = undefined;
    for (const node of nodes) node.fork('other', 101, 101);
    await run(1000);
    expect(chain.sends).toBe(2);
    expect(events.at(-1)).toMatchObject({
      kind: 'writes-dropped',
      message: expect.stringMatching(/requests request-1$/),
    });
  });

  test('is on disk by the time of its reply, and leaves it once its block is final', async () => {
    const { dir, fleet, tracker, request, replica, chain, grow, nodes, journal } = await start();
    const verdict = { outcome: 'good', transactions: ['tx'] } as const;
    const answer = { ...ownResponse(jsonAnswer(200, 'ok')), verdict, replica: replica('a') };
    const layer = writes(tracker)((_, respond) => void respond(answer));
    const atReply = await new Promise((done) =>
      layer(request({ kind: 'write' }), () => done(new WriteJournal(dir, () => undefined).entries)),
    );
    expect(atReply).toMatchObject([{ pool: fleet.name, transaction: 'tx', sentAt: 100 }]);
    chain.minedAt = 101;
    await grow(nodes, 15);
    await journal.flush();
    expect(new WriteJournal(dir, () => undefined).entries).toEqual([]);
  });

  test('waits for its block while the journal cannot be written', async () => {
    const { dir, send, acknowledge, chain, nodes, grow, journal, run } = await start();
    const file = join(dir, 'writes.jsonl');
    mkdirSync(file);
    const { results } = send('write');
    await expect.poll(() => journal.problem).toMatch(/reply waits for its block/);
    await run(500);
    expect(results).toEqual([]);
    chain.minedAt = 101;
    await grow(nodes, 1);
    expect(results).toMatchObject([{ height: 101 }]);

    rmdirSync(file);
    await acknowledge('write');
    expect([journal.problem, readFileSync(file, 'utf8')]).toEqual([
      undefined,
      expect.stringContaining('"tx"'),
    ]);
  });

  test('is reported when its pool is gone for good', async () => {
    const { acknowledge, fleet, unclaimed, clock, events } = await start();
    await acknowledge('signed-write');
    await fleet.stop();
    clock.advance(290_000);
    expect(unclaimed.all).toMatchObject([{ isLost: false, resendable: undefined }]);
    clock.advance(30_000);
    expect(events).toMatchObject([
      { kind: 'write-lost', pool: 'main', message: expect.stringMatching(/request-1.*not served/) },
    ]);
    clock.advance(31 * 86_400_000);
    expect(unclaimed.all).toEqual([]);
  });
});

describe('after a restart', () => {
  async function restart(minedAt: number | undefined, settings = {}) {
    const { acknowledge, dir, chain } = await start();
    await acknowledge('signed-write');
    chain.minedAt = minedAt;
    return start({ dir, chain, ...settings });
  }

  test.each([
    ['a recent block', { height: 103 }],
    ['an old block', { height: 900 }],
    ['an old block that no look-up reaches', { height: 900, isShallow: true }],
  ])('a write is found in %s', async (_, settings) => {
    const { grow, nodes, tracker, events } = await restart(102, settings);
    await grow(nodes, 14);
    expect([tracker.list(), tracker.counts.confirmed, events]).toEqual([[], 1, []]);
  });

  test('a write that is missing is reported once, and is listed until it turns up', async () => {
    const { grow, nodes, eventKinds, journal, dir, chain } = await restart(undefined);
    await grow(nodes, 14);
    expect([chain.sends, eventKinds()]).toEqual([1, ['write-lost']]);
    await journal.flush();

    const second = await start({ dir, chain, height: 114 });
    await second.grow(second.nodes, 14);
    expect([second.tracker.list(), second.events]).toMatchObject([[{ state: 'lost' }], []]);

    chain.minedAt = 130;
    const third = await start({ dir, chain, height: 500 });
    await third.run(1000);
    expect([third.tracker.list(), third.eventKinds()]).toEqual([[], ['write-found']]);
  });

  test('a write that was in a block which has since been dropped is reported', async () => {
    const { acknowledge, dir, chain, grow, nodes, tracker } = await start();
    await acknowledge('write');
    chain.minedAt = 101;
    await grow(nodes, 2);
    expect(tracker.counts.confirmed).toBe(1);
    const next = await start({ dir, height: 102 });
    await next.grow(next.nodes, 14);
    expect(next.eventKinds()).toEqual(['write-lost']);
  });

  test('a client that repeats its signed write has it sent again as before', async () => {
    const { acknowledge, grow, nodes, run, tracker, events } = await restart(undefined);
    await run(500);
    await acknowledge('signed-write');
    await grow(nodes, 14);
    expect([tracker.list()[0]!.resends > 0, events]).toEqual([true, []]);
  });
});
