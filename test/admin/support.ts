import { once } from 'node:events';
import type { Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import type { Status } from '../../balancer/admin/status.js';
import { startAschPool } from '../support/asch-pool.js';

export const AGENTS = { agents: { token: 'agent-token' }, health: { forecaster: 'last-value' } };

/** A chain that keeps making blocks, so that nothing is wrong with it. */
export const FLOWING = { forging: 'slots' as const, steady: true, blockTime: 1000 };

/** Reports a residual load of 0.6 for the node, until `load` is changed. */
export async function startAgent(url: string | undefined, node: string) {
  const socket = new WebSocket(`${url}/v1/agent`, {
    headers: { authorization: `Bearer ${AGENTS.agents.token}` },
  }).on('error', () => {});
  await once(socket, 'open');
  const send = (frame: object) => socket.send(JSON.stringify(frame));
  send({ type: 'hello', node, cores: 4 });
  const agent = { load: { cpu: 0.4, memory: 0.4, residual: 0.6 } };
  const timer = setInterval(() => send({ type: 'sample', at: Date.now(), ...agent.load }), 500);
  onTestFinished(() => (clearInterval(timer), socket.terminate()));
  return agent;
}

/** A pool whose node `a` has an agent. */
export async function startWatchedPool(setup: Parameters<typeof startAschPool>[0] = {}) {
  const lb = await startAschPool({ ...setup, config: { ...AGENTS, ...setup.config } });
  const agent = await startAgent(lb.balancer.urls.agents, 'a');
  await expect
    .poll(() => lb.status().health.accuracy.map(({ model }) => model))
    .toContain('last-value');
  return { ...lb, agent };
}

/** Repeats a request until the test ends. */
export function keepAsking(ask: () => Promise<unknown>) {
  const timer = setInterval(() => void ask().catch(() => {}), 50);
  onTestFinished(() => clearInterval(timer));
}

/** The timeline as `kind: message`, oldest first. */
export const timelineOf = ({ events }: Status, node?: string) =>
  events
    .filter((event) => node === undefined || event.node === node)
    .map(({ kind, message }) => `${kind}: ${message}`)
    .reverse();

export const textOf = (page: Page, selector: string) =>
  expect.poll(() => page.locator(selector).innerText());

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
