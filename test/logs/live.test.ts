import { beforeAll, expect, test, vi } from 'vitest';
import { VirtualFleet, type FleetOptions } from '../../bench/logs/virtual-fleet.js';
import { learn } from '../../src/logs/detection/learn.js';
import { LOG_FAULTS } from '../../src/simulator/logs/asch-log.js';
import { learnOneLog, restartWith } from './learnt-fleet.js';

let state: Uint8Array;
beforeAll(async () => void (state = await learnOneLog()), 180_000);
const restart = (options?: Partial<FleetOptions>) => restartWith(state, options);

test.each(LOG_FAULTS)(
  'a node with a %s is penalised within 30 s, and then forgiven',
  async (fault) => {
    const { fleet, a, penalties } = await restart();
    a.fault = fault;
    // One error says nothing, so it must come in two blocks.
    await fleet.run(fault === 'unknown-error' ? 20 : 10);
    a.fault = undefined;
    await fleet.run(10);
    expect(penalties().map((penalty) => penalty > 0.3)).toEqual([true, false, false]);
    expect(a.assessment!.anomalies![0]!.message).toMatch(
      /template #\d+.*chainvane logs show \/asch\/logs\/debug\.log --offset \d+$/,
    );
    expect(JSON.stringify(a.assessment)).not.toMatch(/saveChanges|SQLITE/);
    await fleet.run(240);
    expect(penalties()[0]).toBeLessThan(0.1);
  },
);

test('a log that falls silent is noticed, and the node keeps some traffic', async () => {
  const { fleet, a, penalties } = await restart();
  a.hung = true;
  await fleet.run(120);
  expect(penalties()).toEqual([0.9, 0, 0]);
  expect(a.assessment!.anomalies![0]!.message).toMatch(/none came/);
});

test('an agent that is out of touch costs its node nothing', async () => {
  const { fleet, a, penalties } = await restart();
  a.connected = false;
  await fleet.run(65);
  a.connected = true;
  await fleet.run(30);
  expect(penalties()).toEqual([0, 0, 0]);
});

test('an anomaly on every node at once is shown, and moves no traffic', async () => {
  const { fleet, penalties } = await restart();
  for (const node of fleet.nodes) node.fault = 'unknown-error';
  for (let second = 0; second < 40; second++) {
    await fleet.run(1);
    expect(penalties()).toEqual([0, 0, 0]);
  }
  expect(fleet.nodes.map(({ assessment }) => assessment!.anomalies!.length)).toEqual([1, 1, 1]);
});

test('observe-only reports without a penalty', async () => {
  const { fleet, a } = await restart({ observeOnly: true });
  a.fault = 'unknown-error';
  await fleet.run(20);
  expect(a.assessment).toMatchObject({
    penalty: 0,
    anomalies: [{ kind: 'path' }],
    note: expect.stringMatching(/would be 0\.[5-9]/),
  });
});

test.each(['version', 'template ids'])(
  'a change of %s lifts penalties until the log is relearnt',
  async (change) => {
    const { fleet, a } = await restart();
    a.fault = 'unknown-error';
    await fleet.run(20);
    if (change === 'version') fleet.setCondition('a', true, '1.5.7');
    else a.series++;
    await fleet.run(30);
    expect(a.assessment).toMatchObject({ penalty: 0, note: expect.stringContaining('learning') });
  },
);

test('a fault is not learnt as normal until the operator says so', async () => {
  const train = vi.fn(learn);
  const { fleet, a, penalties } = await restart({ train });
  const from = fleet.now;
  a.fault = 'unknown-error';
  await fleet.run(100);
  expect(penalties()[0]).toBe(0.9);
  fleet.watch.observe('a', { type: 'normal', from, to: fleet.now });
  await fleet.run(60);
  expect(train).toHaveBeenCalledOnce();
  expect(a.assessment).toMatchObject({ penalty: 0, anomalies: [] });
}, 180_000);

test('nothing is learnt from a node that is unhealthy', async () => {
  const train = vi.fn(() => Promise.reject(new Error('out of memory')));
  const fleet = new VirtualFleet({ names: ['a'], train });
  fleet.setCondition('a', false, '1.5.6');
  await fleet.run(400);
  expect(train).not.toHaveBeenCalled();
  fleet.setCondition('a', true, '1.5.6');
  await fleet.run(330);
  expect(train).toHaveBeenCalledOnce();
  expect(fleet.nodes[0]!.assessment!.note).toContain('could not train: out of memory');
});
