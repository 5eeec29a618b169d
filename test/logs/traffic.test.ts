import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { AschLog, type LogFault } from '../../src/simulator/logs/asch-log.js';
import { BALANCE, startAschPool } from '../support/asch-pool.js';
import { scratchDir, startCli } from '../support/cli.js';

const TOKEN = 'a-token-for-this-test';
const PATIENT = { timeout: 120_000, interval: 200 };

test('a real agent and balancer learn a log, and move traffic from the node when it goes wrong', async () => {
  const pool = await startAschPool({
    chain: { forging: 'slots', blockTime: 2000 },
    config: { agents: { token: TOKEN }, health: { forecaster: 'none', detectors: ['tcn-log'] } },
  });
  const { name } = pool.a;
  const status = () => pool.node(name);
  const dir = scratchDir();
  const file = join(dir, 'debug.log');
  writeFileSync(file, '');
  const link = pool.balancer.urls.agents!.replace('http', 'ws');
  startCli(['agent', '--balancer', link, '--node', name, '--log', file, '--state-dir', dir], {
    env: { CHAINVANE_AGENT_TOKEN: TOKEN },
  });
  await expect.poll(() => status().residual, PATIENT).toBeTypeOf('number');

  // The log's own clock runs fast, so that minutes of it arrive in moments.
  const log = new AschLog({ seed: 1, start: Date.now() });
  const write = (fault?: LogFault) =>
    appendFileSync(
      file,
      log
        .nextBlock(fault)
        .map(({ text }) => text)
        .join(''),
    );
  for (let block = 0; block < 40; block++) write();
  let fault: LogFault | undefined = undefined;
  const writer = setInterval(() => write(fault), 1000);
  onTestFinished(() => clearInterval(writer));
  await expect.poll(() => JSON.stringify(status().notes), PATIENT).toContain('watching');

  async function share() {
    const answerers = [];
    for (let round = 0; round < 30; round++) {
      const replies = await Promise.all(
        Array.from({ length: 10 }, (_, i) => pool.ask(`${BALANCE}${round}x${i}`)),
      );
      answerers.push(...replies.map(({ headers }) => headers.get('x-sim-node')));
    }
    return answerers.filter((node) => node === name).length / answerers.length;
  }
  const before = await share();
  fault = 'skipped-step';
  await expect.poll(() => status().penalty, PATIENT).toBeGreaterThan(0.8);
  expect(await share()).toBeLessThan(before / 2);
  expect(status().anomalies.at(-1)!.message).toMatch(/expected template #\d+, got template #\d+/);
  expect(pool.balancer.store.recentEvents(1000)).toContainEqual(
    expect.objectContaining({ kind: 'anomaly', message: expect.stringMatching(`^${name}: path`) }),
  );
}, 400_000);
