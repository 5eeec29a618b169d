import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { Balancer, parseConfig } from '../../balancer/index.js';
import type { Benchmark } from '../balancing/settings.js';
import { table } from '../harness/report.js';
import { Scope } from '../harness/scope.js';
import { evmApi } from '../mock-nodes/evm-api.js';
import type { MockApi } from '../mock-nodes/mock-node.js';
import { VirtualClock } from '../virtual/virtual-clock.js';
import { startMockSite } from './fleet.js';

const HOUR_MS = 3_600_000;
const STEP_MS = 1000;
const SETTLE_MS = 20_000;

/** Sockets and files are real, so virtual time must stand still until the work on them has ended. */
function watchWork(scope: Scope): () => Promise<void> {
  let requests = 0;
  for (const [event, change] of Object.entries({ create: 1, trailers: -1, error: -1 })) {
    const count = (): void => void (requests += change);
    subscribe(`undici:request:${event}`, count);
    scope.defer(() => unsubscribe(`undici:request:${event}`, count));
  }
  const isBusy = (): boolean =>
    requests > 0 || process.getActiveResourcesInfo().some((name) => /^FSReq|^CloseReq/.test(name));
  return async () => {
    for (let calmTurns = 0; calmTurns < 3; calmTurns = isBusy() ? 0 : calmTurns + 1) {
      await setImmediate();
    }
  };
}

/** The calls that a backup gets in `ms` of virtual time, beside a sound node, once it has settled. */
export function idleCalls(blockTime: number, ms: number): Promise<number> {
  return Scope.run(async (scope) => {
    const settled = watchWork(scope);
    const clock = new VirtualClock();
    let backupCalls = 0;
    const api: MockApi = (request, node) => {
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
        await settled();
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
