import { once } from 'node:events';
import { expect, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { startAschPool } from '../support/asch-pool.js';

const AGENT_TOKEN = 'agent-token';

/** A pool whose node `a` has an agent that reports a steady residual load of 0.6. */
export async function startWatchedPool(setup: Parameters<typeof startAschPool>[0] = {}) {
  const config = {
    agents: { token: AGENT_TOKEN },
    health: { forecaster: 'last-value' },
    ...setup.config,
  };
  const lb = await startAschPool({ ...setup, config });
  const socket = new WebSocket(`${lb.balancer.urls.agents}/v1/agent`, {
    headers: { authorization: `Bearer ${AGENT_TOKEN}` },
  }).on('error', () => {});
  await once(socket, 'open');
  const send = (frame: object) => socket.send(JSON.stringify(frame));
  send({ type: 'hello', node: 'a', cores: 4 });
  const timer = setInterval(
    () => send({ type: 'sample', at: Date.now(), cpu: 0.4, memory: 0.4, residual: 0.6 }),
    500,
  );
  onTestFinished(() => (clearInterval(timer), socket.terminate()));
  await expect
    .poll(() => lb.status().health.accuracy.map(({ model }) => model))
    .toContain('last-value');
  return lb;
}

export async function scrape(admin: string) {
  const text = await (await fetch(`${admin}/metrics`)).text();
  const samples = text.split('\n').filter((line) => line.startsWith('chainvane_'));
  /** The sum of the samples of a metric whose labels hold all of `labels`. */
  const sum = (name: string, ...labels: string[]) =>
    samples
      .filter((line) => line.split(/[{ ]/)[0] === `chainvane_${name}`)
      .filter((line) => labels.every((label) => line.includes(label)))
      .reduce((total, line) => total + Number(line.split(' ').at(-1)), 0);
  return { text, samples, sum };
}
