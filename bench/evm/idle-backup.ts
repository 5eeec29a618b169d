import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Balancer, parseConfig } from '../../balancer/index.js';
import type { Benchmark } from '../balancing/settings.js';
import { table } from '../harness/report.js';
import { Scope } from '../harness/scope.js';
import { evmApi } from '../mock-nodes/evm-api.js';
import type { MockApi } from '../mock-nodes/mock-node.js';
import { VirtualClock } from '../virtual/virtual-clock.js';
import { startMockSite } from './fleet.js';

const HOUR_MS = 3_600_000;
const STEP_MS = 500;
const SETTLE_MS = 60_000;

/** The calls that a backup gets in `ms` of virtual time, beside a sound node, once it has settled. */
export function idleCalls(blockTime: number, ms: number): Promise<number> {
  return Scope.run(async (scope) => {
    const clock = new VirtualClock();
    let [allCalls, backupCalls] = [0, 0];
    const api: MockApi = (request, node) => {
      allCalls++;
      if (node.name === 'b') backupCalls++;
      return evmApi(request, node);
    };
    const chain = { blockTime, forging: 'slots', height: 1000 } as const;
    const { mocks } = await startMockSite(scope, 2, chain, api, clock);
    const nodes = mocks.map(({ name, url }) => ({ name, url, backup: name === 'b' }));
    const listen = '127.0.0.1:0';
    const pools = { main: { chain: 'evm', nodes } };
    const config = { listen, admin: { listen }, agents: { listen }, pools };
    const text = JSON.stringify({ ...config, health: { forecaster: 'none' } });
    const file = join(scope.folder(), 'chainvane.yaml');
    const balancer = await Balancer.start(parseConfig(text, { file }), { clock });
    scope.defer(() => balancer.close());

    const pass = async (span: number): Promise<void> => {
      for (let passed = 0; passed < span; passed += STEP_MS) {
        await clock.runUntil(clock.now() + STEP_MS);
        // The sockets are real, so time stands still until the probes have ended.
        for (let seen = -1; seen !== allCalls;) {
          seen = allCalls;
          await sleep(1);
        }
      }
    };
    await pass(SETTLE_MS);
    backupCalls = 0;
    await pass(ms);
    return backupCalls;
  });
}

export const idleBackup: Benchmark = async ({ quick }) => {
  const hours = quick ? 0.25 : 2;
  const rows = [];
  for (const blockTime of [12_000, 250]) {
    const calls = await idleCalls(blockTime, hours * HOUR_MS);
    rows.push([`${blockTime / 1000} s blocks`, calls, (calls * 24) / hours]);
  }
  return { markdown: table(['An idle backup', `Calls in ${hours} hours`, 'In a day'], rows) };
};
