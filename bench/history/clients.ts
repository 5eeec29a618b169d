import { setTimeout as sleep } from 'node:timers/promises';
import type { Dispatcher } from 'undici';
import { seededRandom } from '../../src/random.js';
import type { BalancerProcess } from './balancer-process.js';
import { timestamp, type History } from './history.js';
import { pick, type Operation, type Subject } from './subject.js';

const PAUSE_MS = 10;

interface Reply {
  /** 0 when no whole reply came. */
  status: number;
  headers: Dispatcher.ResponseData['headers'];
  body: string;
}

/** Concurrent clients, each sending one request after another to any running balancer. */
export class Clients {
  /** Answered reads that no cache may hold, so that each reached a node. */
  uncachedReads = 0;
  private isStopped = false;
  private running: Promise<void>[] = [];

  constructor(
    private readonly subject: Subject,
    private readonly balancers: readonly BalancerProcess[],
    private readonly history: History,
  ) {}

  start(count: number, seed: number): void {
    this.running = Array.from({ length: count }, (_, client) => this.run(client, seed));
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    await Promise.all(this.running);
  }

  private async run(client: number, seed: number): Promise<void> {
    const random = seededRandom(seed * 1009 + client);
    for (let turn = 0; !this.isStopped; turn++) {
      const operation = this.subject.nextOperation(random, `write-${client}-${turn}`);
      const wentWell = await this.perform(operation, pick(this.balancers, random));
      if (!wentWell) await sleep(PAUSE_MS);
    }
  }

  private async perform(operation: Operation, balancer: BalancerProcess): Promise<boolean> {
    const { connections } = balancer;
    if (!connections) return false;
    const { name, kind, ledger } = operation;
    const start = timestamp();
    const { status, headers, body } = await send(connections, operation);
    const end = timestamp();
    if (kind === 'write') return true;

    if (status !== 200 || !operation.succeeded(body)) {
      const wasStopped = status === 0 && balancer.connections !== connections;
      const reason = `${status} ${body.slice(0, 120)}`;
      if (!wasStopped) this.history.failedReads.push({ name, ledger, start, end, reason });
      return false;
    }
    const node = headers['x-sim-node']?.toString();
    const height = kind === 'current' ? Number(headers['x-sim-height']) : undefined;
    const claimed = headers['x-chainvane-height'];
    const label = claimed === undefined ? undefined : Number(claimed);
    if (Number.isNaN(height)) throw new Error(`${name} was answered without x-sim-height`);
    this.history.reads.push({ name, ledger, start, end, node, height, label });
    if (!operation.isCacheable) this.uncachedReads++;
    return true;
  }
}

/** Uses undici's cheapest interface, since a long run is bound by CPU. */
function send(connections: Dispatcher, operation: Operation): Promise<Reply> {
  const { method = 'GET', path, headers, body } = operation;
  return new Promise((resolve) => {
    const reply: Reply = { status: 0, headers: {}, body: '' };
    connections.dispatch(
      // The client must not repeat a write by itself, or the balancer would be blamed.
      { method, path, headers, body, idempotent: false },
      {
        onRequestStart: () => undefined,
        onResponseStart(_, status, received) {
          reply.status = status;
          reply.headers = received;
        },
        onResponseData: (_, chunk) => (reply.body += chunk.toString()),
        onResponseEnd: () => resolve(reply),
        onResponseError: (_, error) => resolve({ status: 0, headers: {}, body: error.message }),
      },
    );
  });
}
