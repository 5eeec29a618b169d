import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { WebSocket, type ClientOptions } from 'ws';
import type { BalancerOptions } from '../../balancer/balancer.js';
import { WorkNode, type Arrival } from '../../bench/isolation/work-node.js';
import { poolOf, startBalancer } from '../support/balancer.js';

type Settings = Record<string, unknown>;

export const MB = 2 ** 20;
export const AUDIT = { file: 'audit.log', key: 'sixteen characters' };
export const rpc = (method: string, params: unknown[] = [], id: unknown = 1) => ({
  jsonrpc: '2.0',
  id,
  method,
  params,
});
export const write = (nonce = 1) =>
  rpc('eth_sendRawTransaction', [`0x02${nonce.toString(16).padStart(8, '0')}`], nonce);
export const BALANCE = rpc('eth_getBalance', [`0x${'2'.repeat(40)}`, 'latest']);

/** A request as it goes over the wire. */
export function rawPost(json: unknown, headers = '') {
  const body = JSON.stringify(json);
  return `${rawHead(`content-length: ${body.length}\r\n${headers}`)}${body}`;
}

export const rawHead = (headers: string) =>
  `POST / HTTP/1.1\r\nhost: a\r\ncontent-type: application/json\r\n${headers}\r\n`;

export async function startWorkNode(pool: Settings = {}) {
  const node = await new WorkNode('a').start();
  onTestFinished(() => node.stop());
  const seen: Arrival[] = [];
  const hooks: { result?: (arrival: Arrival) => unknown } = {};
  node.onCall = (arrival) => (seen.push(arrival), hooks.result?.(arrival));
  return {
    workNode: node,
    hooks,
    pools: { main: poolOf([node], { chain: 'evm', hedge: false, ...pool }) },
    calls: (method: string) => seen.filter((arrival) => arrival.method === method),
    /** Has the node sit on each call of a method until the returned function is called. */
    hold(method: string) {
      let release = () => {};
      const gate = new Promise<void>((resolve) => (release = resolve));
      hooks.result = (arrival) => (arrival.method === method ? gate : undefined);
      return release;
    },
  };
}

/** A balancer before one EVM node that does the work that each call asks for. */
export async function startWorkPool(
  config: Settings = {},
  pool: Settings = {},
  options: BalancerOptions = {},
) {
  const node = await startWorkNode(pool);
  const settings = { pools: node.pools, ...config };
  const lb = await startBalancer(settings, options);
  return {
    ...lb,
    ...node,
    settings,
    memory: lb.balancer.gateway.memory,
    post: (json: unknown, headers: Record<string, string> = {}) => lb.ask('/', { json, headers }),
    /** Waits until every request has ended and given back its memory. */
    async settled() {
      const { requests, memory, sockets } = lb.balancer.gateway;
      await expect.poll(() => [requests.size, sockets.size, memory.used]).toEqual([0, 0, 0]);
    },
  };
}

export function auditLines(dir: string) {
  const lines = readFileSync(join(dir, AUDIT.file), 'utf8').split('\n').filter(Boolean);
  return lines.map((line) => JSON.parse(line)).filter((entry) => entry.requestId);
}

/** Rejects when the handshake is refused. */
export async function openSocket(url: string, options: ClientOptions = {}) {
  const socket = new WebSocket(url.replace('http', 'ws'), options);
  onTestFinished(() => socket.terminate());
  // eslint-disable-next-line @typescript-eslint/no-explicit-any
  const messages: any[] = [];
  socket.on('message', (data) => messages.push(JSON.parse(String(data))));
  socket.on('error', () => undefined);
  const closed = new Promise<number>((resolve) => socket.on('close', resolve));
  await once(socket, 'open');
  const send = (json: unknown) => socket.send(JSON.stringify(json));
  const ask = async (json: { id?: unknown }) => {
    send(json);
    const reply = () => messages.find(({ id }) => id === json.id);
    await expect.poll(reply).toBeDefined();
    return reply();
  };
  return { socket, messages, closed, send, ask };
}
