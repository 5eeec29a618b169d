import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { MODEL_NAMES } from '../../src/forecast/registry.js';
import { QUICK_TRAINING, spiky } from '../forecast/support.js';
import { writeModule } from '../health/harness.js';
import { startFleet } from '../simulator/fleet.js';
import { RECORD } from '../support/asch-pool.js';
import { configText, poolOf } from '../support/balancer.js';
import { scratchDir, startCli } from '../support/cli.js';

const TOKEN = 'shared-agent-token';
const PATIENTLY = { timeout: 120_000, interval: 100 };

/** Reports ten times faster than a real agent, so that there is soon history to train on. */
async function startAgent(url: string, node: string) {
  const socket = new WebSocket(`${url.replace('http', 'ws')}/v1/agent`, {
    headers: { authorization: `Bearer ${TOKEN}` },
  });
  await once(socket, 'open');
  socket.send(JSON.stringify({ type: 'hello', node, cores: 4 }));
  const load = spiky(1000);
  let sent = 0;
  const timer = setInterval(() => {
    const residual = load[sent++ % load.length];
    const used = { cpu: 1 - residual, memory: 1 - residual };
    socket.send(JSON.stringify({ type: 'sample', at: Date.now(), ...used, residual }));
  }, 100);
  onTestFinished(() => {
    clearInterval(timer);
    socket.terminate();
  });
}

function startTraffic(url: string) {
  const outcomes: (number | string)[] = [];
  const stopping = new AbortController();
  const clients = [1, 2].map(async () => {
    while (!stopping.signal.aborted) {
      const reply = fetch(url + RECORD).then(async (got) => (await got.text(), got.status));
      outcomes.push(await reply.catch(String));
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
  });
  const stop = async () => void (stopping.abort(), await Promise.all(clients));
  onTestFinished(stop);
  return { outcomes, stop };
}

test('every forecaster is swapped in by config under traffic', { timeout: 400_000 }, async () => {
  const dir = scratchDir();
  const file = join(dir, 'chainvane.yaml');
  const { nodes } = await startFleet(2, { blockTime: 10_000, forging: 'manual' });
  const quick = { ...QUICK_TRAINING, niceness: 0, minSamples: 80, frames: 3 };
  const configure = (forecaster: string) => {
    const auto = { ...quick, candidates: ['ridge', 'bilstm'] };
    const health = { forecaster, options: { bilstm: quick, 'bc-lstm': quick, auto } };
    const pools = { main: poolOf(nodes) };
    writeFileSync(file, configText({ dataDir: dir, agents: { token: TOKEN }, pools, health }));
  };
  configure('none');
  const { output } = startCli(['serve', '--config', file, '--json']);
  await expect.poll(() => output.stdout, PATIENTLY).toContain('\n');
  const urls = JSON.parse(output.stdout);
  await expect.poll(async () => (await fetch(`${urls.admin}/readyz`)).status).toBe(200);
  await startAgent(urls.agents, nodes[0].name);
  const traffic = startTraffic(urls.listen);

  const node = async () =>
    (await (await fetch(`${urls.admin}/api/status`)).json()).pools[0].nodes[0];
  const own = writeModule(
    dir,
    'own',
    'return { observe() {}, assess: () => ({ forecast: Array(10).fill(0.5) }) };',
  );
  for (const forecaster of [...MODEL_NAMES, own, 'none']) {
    const answered = traffic.outcomes.length;
    configure(forecaster);
    await expect.poll(node, PATIENTLY).toMatchObject({ forecaster, forecast: { length: 10 } });
    if (forecaster === 'auto') {
      await expect
        .poll(async () => String((await node()).notes), PATIENTLY)
        .toContain('bilstm version');
    }
    await expect.poll(() => traffic.outcomes.length).toBeGreaterThan(answered + 4);
  }
  await traffic.stop();
  expect(traffic.outcomes.filter((outcome) => outcome !== 200)).toEqual([]);
});
