import { setTimeout as sleep } from 'node:timers/promises';
import type { Dispatcher } from 'undici';
import { seededRandom, type Random } from '../../src/random.js';
import type { BalancerProcess } from './balancer-process.js';
import { timestamp, type AcknowledgedWrite } from './history.js';
import { ReadLog, type Reply } from './read-log.js';
import { pick, type Operation, type Subject } from './subject.js';

const PAUSE_MS = 10;
const WRITERS = 4;
const WRITES_PER_BLOCK = 8;

/** Clients on real sockets, each sending one request after another to any running balancer. */
export class Clients {
  readonly log = new ReadLog();
  readonly acknowledged: AcknowledgedWrite[] = [];
  private isStopped = false;
  private running: Promise<void>[] = [];

  constructor(
    private readonly subject: Subject,
    private readonly balancers: readonly BalancerProcess[],
  ) {}

  /** Each reader rests for `restMs` between its reads. */
  start(readers: number, restMs: number, seed: number): void {
    const loop = async (client: number): Promise<void> => {
      const random = seededRandom(seed * 1009 + client);
      for (let turn = 0; !this.isStopped; turn++) {
        const tag = `tag-${client}-${turn}`;
        const rest =
          client < WRITERS ? await this.write(random, tag) : await this.read(random, tag);
        if (rest + restMs > 0) await sleep(Math.max(rest, restMs));
      }
    };
    this.running = Array.from({ length: WRITERS + readers }, (_, client) => loop(client));
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    await Promise.all(this.running);
  }

  /** Gives how long to rest afterwards, as `write` does. */
  private async read(random: Random, tag: string): Promise<number> {
    const { workload } = this.subject;
    const balancer = pick(this.balancers, random);
    const { connections } = balancer;
    if (!connections) return PAUSE_MS;
    const isCacheable = workload.cached.length > 0 && random() < 0.5;
    const read = isCacheable ? pick(workload.cached, random) : workload.uncached(random, tag);
    const start = timestamp();
    const reply = await send(connections, read);
    const wasStopped = !reply.isWhole && balancer.connections !== connections;
    return !wasStopped && this.log.add(read, isCacheable, start, reply) ? 0 : PAUSE_MS;
  }

  private async write(random: Random, tag: string): Promise<number> {
    const { workload, blockTime } = this.subject;
    const write = await workload.write(random, tag);
    const { connections } = pick(this.balancers, random);
    const reply = connections && (await send(connections, write));
    const id = reply?.status === 200 && reply.isWhole ? write.idOf?.(reply.body) : undefined;
    const { name, ledger } = write;
    if (id !== undefined) this.acknowledged.push({ at: timestamp(), name, ledger, id });
    return (2 * random() * WRITERS * blockTime) / WRITES_PER_BLOCK;
  }
}

/** Uses undici's cheapest interface, since a long run is bound by CPU. */
function send(connections: Dispatcher, operation: Operation): Promise<Reply> {
  const { method = 'GET', path, headers, body } = operation;
  return new Promise((resolve) => {
    let [status, text] = [0, ''];
    let received: Dispatcher.ResponseData['headers'] = {};
    const header = (name: string): string | undefined => received[name]?.toString();
    connections.dispatch(
      // The client must not repeat a write by itself, or the balancer would be blamed.
      { method, path, headers, body, idempotent: false },
      {
        onRequestStart: () => undefined,
        onResponseStart(_, code, fields) {
          status = code;
          received = fields;
        },
        onResponseData: (_, chunk) => (text += chunk.toString()),
        onResponseEnd: () => resolve({ status, header, body: text, isWhole: true }),
        onResponseError: (_, error) =>
          resolve({ status, header, body: error.message, isWhole: false }),
      },
    );
  });
}
