import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { statusOf } from '../../balancer/admin/status.js';
import { Balancer, type BalancerOptions } from '../../balancer/balancer.js';
import { parseConfig } from '../../src/config/load-config.js';
import { scratchDir } from './cli.js';

type Settings = Record<string, unknown>;

/** A pool of the given nodes, which are Asch unless `settings` says otherwise. */
export function poolOf(nodes: { name: string; url: string }[], settings: Settings = {}) {
  return { chain: 'asch', nodes: nodes.map(({ name, url }) => ({ name, url })), ...settings };
}

/** The text of a config that listens on free loopback ports. */
export function configText(settings: Settings) {
  const onFreePort = (part: unknown) => ({ listen: '127.0.0.1:0', ...(part as Settings) });
  const admin = onFreePort(settings.admin);
  const agents = onFreePort(settings.agents);
  return JSON.stringify({ health: { forecaster: 'none' }, ...onFreePort(settings), admin, agents });
}

/** Starts a balancer in this process, on real sockets. It stops when the test ends. */
export async function startBalancer(
  settings: Settings,
  {
    dir = scratchDir(),
    ready = true,
    ...options
  }: BalancerOptions & { dir?: string; ready?: boolean } = {},
) {
  const parse = (next: Settings) => parseConfig(configText(next), { file: join(dir, 'test.yaml') });
  const balancer = await Balancer.start(parse(settings), options);
  let closing: Promise<void> | undefined;
  const close = () => (closing ??= balancer.close());
  onTestFinished(close);
  const status = () => statusOf(balancer);
  if (ready) await expect.poll(() => status().ready).toBe(true);

  const { listen: url, admin } = balancer.urls;
  const node = (name: string) =>
    status()
      .pools.flatMap((pool) => pool.nodes)
      .find((found) => found.name === name)!;
  return {
    balancer,
    dir,
    url,
    admin,
    close,
    status,
    node,
    reload: (next: Settings) => balancer.reload(() => parse(next)),
    served: (ledger = 'main') =>
      status().pools[0]!.ledgers.find(({ name }) => name === ledger)?.servedHeight,
    stateOf: (name: string, ledger = 'main') => node(name).ledgers[ledger]?.state,
    eventKinds: () => balancer.store.recentEvents(1000).map(({ kind }) => kind),
    /** Sends a request through the balancer. `json` is undefined when the body is not JSON. */
    async ask(path: string, init: RequestInit & { json?: unknown } = {}) {
      const { json, ...rest } = init;
      const response = await fetch(url + path, {
        ...(json !== undefined && { method: 'POST', body: JSON.stringify(json) }),
        ...rest,
        headers: {
          ...(json !== undefined && { 'content-type': 'application/json' }),
          ...rest.headers,
        },
      });
      const text = await response.text();
      const isJson = text !== '' && response.headers.get('content-type')?.includes('json');
      return {
        status: response.status,
        headers: response.headers,
        text,
        json: isJson ? JSON.parse(text) : undefined,
        height: Number(response.headers.get('x-chainvane-height') ?? NaN),
      };
    },
  };
}
