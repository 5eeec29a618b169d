import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { createProxyServer } from 'http-proxy-3';
import { refusals, type Refusal } from '../../src/chains/refusal.js';
import { Replica } from '../consensus/replica.js';
import { CallDemand } from '../proxy/call-demand.js';
import { headersToSend } from '../proxy/headers.js';
import type { Job } from '../proxy/job.js';
import { place } from '../proxy/place.js';
import type { Pool } from '../proxy/pool.js';

/** Joins a client's upgrade to a node, unread. Gives a refusal when no node can take it. */
export function tunnel(
  pool: Pool,
  { call, caller, trace }: Pick<Job, 'call' | 'caller' | 'trace'>,
  request: IncomingMessage,
  socket: Duplex,
  head: Buffer,
): Refusal | undefined {
  const ledger = pool.fleet.ledger(call.ledger);
  const demand = new CallDemand(pool, ledger, call, pool.costs.of(call), -1);
  const placement = place(pool, ledger, demand, pool.clock.now());
  if (typeof placement === 'string') return refusals.noNode;
  if (!(placement instanceof Replica)) return placement;
  if (socket.destroyed) return undefined;

  const { link, load, name } = placement.node;
  const { protocol, hostname, port, host } = new URL(link.origin);
  const pairs = headersToSend(call, caller, link.headers);
  const headers: Record<string, string> = { host, connection: 'upgrade', upgrade: 'websocket' };
  for (let index = 0; index < pairs.length; index += 2) {
    headers[pairs[index] as string] = pairs[index + 1] as string;
  }
  // The original keeps its key, which is checked again after each reload.
  const outgoing = Object.create(request, {
    url: { value: link.locate(call.request.url) },
    headers: { value: headers },
  }) as IncomingMessage;

  const proxy = createProxyServer({
    target: {
      protocol,
      host: hostname,
      hostname,
      port: Number(port || (protocol === 'https:' ? 443 : 80)),
      ...link.tls,
    },
  });
  const handshake = pool.clock.after(pool.config.timeouts.attempt, () => socket.destroy());
  proxy.on('open', () => handshake.cancel());
  proxy.on('proxyReqWs', (upstream) => socket.once('close', () => upstream.destroy()));
  proxy.on('error', () => ledger.probe(placement));
  load.sessions++;
  socket.once('close', () => {
    handshake.cancel();
    load.sessions--;
  });
  proxy.ws(outgoing, socket, head);
  Object.assign(trace, { node: name, source: 'node', outcome: 'good', status: 101 });
  return undefined;
}
