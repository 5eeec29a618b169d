import { text } from 'node:stream/consumers';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { ClientIdentity, Handle, Reservation } from '../../balancer/proxy/incoming.js';
import { Traces } from '../../balancer/proxy/trace.js';
import { headerOf } from '../../src/chains/answer.js';
import { seededRandom } from '../../src/random.js';
import { timestamp } from './history.js';
import type { ReadLog, Reply } from './read-log.js';
import { pick, type Operation, type Workload } from './subject.js';

export interface DirectLoad {
  /** A key of `workloads`. */
  readonly workload: string;
  readonly perSecond: number;
  readonly uncachedShare: number;
  readonly seed: number;
}

const READERS = 24;
/** Cached answers come at once, so a reader must leave the thread to probes now and then. */
const READS_PER_TURN = 16;
const PAUSE_MS = 10;
/** The most that readers catch up by after a stall, in seconds of their rate. */
const BURST_SECONDS = 3;

const CLIENT: ClientIdentity = {
  key: 'reader',
  address: '127.0.0.1',
  config: undefined,
  takeToken: undefined,
};
const UNLIMITED: Reservation = { grow: () => true, shrink: () => undefined };

/**
 * Clients inside the balancer's process. They enter the pool where the server does, and so pass
 * every layer, at a fraction of the cost of a socket. They run until the process ends.
 */
export function startDirectReaders(
  handle: Handle,
  workload: Workload,
  { perSecond, uncachedShare, seed }: DirectLoad,
  log: ReadLog,
): void {
  const traces = new Traces();
  // Each kind has its own readers, so that reads held up by a node do not hold up the others.
  for (const isCacheable of [true, false]) {
    const readsPerTurn = isCacheable ? READS_PER_TURN : 1;
    const pace = pacer(
      (perSecond * (isCacheable ? 1 - uncachedShare : uncachedShare)) / readsPerTurn,
    );
    const run = async (reader: number): Promise<void> => {
      const random = seededRandom(seed * 2003 + reader);
      for (let turn = 0; ; turn++) {
        if (turn % readsPerTurn === 0) await pace();
        const read = isCacheable
          ? pick(workload.cached, random)
          : workload.uncached(random, `${process.pid}-${reader}-${turn}`);
        const start = timestamp();
        if (!log.add(read, isCacheable, start, await ask(handle, traces, read)))
          await sleep(PAUSE_MS);
      }
    };
    for (let reader = 0; reader < READERS; reader++) void run(reader);
  }
}

/** Gives a function that lets its callers through at this rate. */
function pacer(perSecond: number): () => Promise<void> {
  let due = timestamp();
  return () => {
    const now = timestamp();
    due = Math.max(due, now - 1000 * BURST_SECONDS) + 1000 / perSecond;
    return due > now + 1 ? sleep(due - now) : nextTurn();
  };
}

function ask(handle: Handle, traces: Traces, operation: Operation): Promise<Reply> {
  const { method = 'GET', path: url, headers = {} } = operation;
  const body = operation.body === undefined ? undefined : Buffer.from(operation.body);
  const trace = traces.start(performance.now());
  const message = { method, url, headers, body };
  return new Promise((resolve) => {
    handle(
      {
        message,
        client: CLIENT,
        trace,
        memory: UNLIMITED,
        accepts: 'stream',
        minHeight: -1,
        awaitsConfirmation: false,
      },
      ({ answer, stream }) => {
        const label = trace.height < 0 ? undefined : String(trace.height);
        const header = (name: string): string | undefined =>
          name === 'x-chainvane-height' ? label : headerOf(answer, name);
        const end = (body: string, isWhole: boolean): void =>
          resolve({ status: answer.status, body, isWhole, header });
        if (!stream) return end(answer.body.toString(), true);
        text(stream).then(
          (whole) => end(whole, true),
          (error: unknown) => end(String(error), false),
        );
      },
    );
  });
}
