import type { Pool } from '../proxy/pool.js';
import type { AdminHost } from './host.js';
import type { ClientShare } from './traffic/client-shares.js';

export interface ClientStatus extends ClientShare {
  /** Node slots that it holds now, and requests of its that wait for one. */
  readonly inFlight: number;
  readonly waiting: number;
  /** What it makes the balancer hold, over all pools. */
  readonly memoryBytes: number;
}

const CLIENTS_SHOWN = 20;

/** A pool's heaviest clients. One whose requests all hang has finished none, and is listed too. */
export function clientsOf({ name, slots }: Pool, { monitor, gateway }: AdminHost): ClientStatus[] {
  const shares = new Map(
    monitor.traffic.pools
      .of(name)
      .clients.list()
      .map((share) => [share.name, share]),
  );
  const held = new Map(slots.byClient().map((use) => [use.client, use]));
  const memory = gateway.memory.byClient();
  const allSlots = [...held.values()].reduce((sum, { inFlight }) => sum + inFlight, 0);
  const weightOf = ({ nodeTimeRatio, inFlight }: ClientStatus): number =>
    nodeTimeRatio + inFlight / (allSlots + CLIENTS_SHOWN);
  return [...new Set([...shares.keys(), ...held.keys()])]
    .map((client) => ({
      ...(shares.get(client) ?? {
        name: client,
        perSecond: 0,
        limitedPerSecond: 0,
        nodeTimeRatio: 0,
      }),
      inFlight: held.get(client)?.inFlight ?? 0,
      waiting: held.get(client)?.waiting ?? 0,
      memoryBytes: memory.get(client) ?? 0,
    }))
    .sort((a, b) => weightOf(b) - weightOf(a))
    .slice(0, CLIENTS_SHOWN);
}
