// The program that `BalancerProcess` starts: a whole balancer, which tells its parent what it does.
import { Balancer } from '../../balancer/balancer.js';
import type { Pool } from '../../balancer/proxy/pool.js';
import { tuneEngine } from '../../balancer/server/tune-engine.js';
import type { Chain } from '../../src/chains/adapter.js';
import { chains } from '../../src/chains/registry.js';
import { parseConfig } from '../../src/config/load-config.js';
import type { Launch, Message } from './balancer-process.js';
import { startDirectReaders } from './direct-readers.js';
import { timestamp } from './history.js';
import { ReadLog } from './read-log.js';
import type { Workload } from './subject.js';
import { workloads } from './workloads.js';

const FLUSH_MS = 50;

const send = (message: Message): void => void process.send?.(message);

/** The same chain, with an adapter that cannot look a write up, so that none is followed. */
function withoutTracking(chain: Chain): Chain {
  return { ...chain, create: (settings) => ({ ...chain.create(settings), writes: undefined }) };
}

async function run({ file, config, direct, tracksWrites }: Launch): Promise<void> {
  tuneEngine();
  const wrapped = Object.entries(chains).map(([name, chain]) => [name, withoutTracking(chain)]);
  const available = tracksWrites ? chains : (Object.fromEntries(wrapped) as typeof chains);
  const balancer = await Balancer.start(parseConfig(config, { file, chains: available }), {
    onEvent: (event) => send({ type: 'event', event: { ...event, at: timestamp() } }),
  });
  const pool = balancer.pools[0] as Pool;
  const log = new ReadLog();
  const flush = (): void => {
    const writes = balancer.listWrites();
    const idsOf = (state: string): string[] =>
      writes.filter((write) => write.state === state).map(({ transaction }) => transaction);
    send({ type: 'progress', batch: log.take(), pending: idsOf('pending'), lost: idsOf('lost') });
  };
  const flushing = setInterval(flush, FLUSH_MS);
  process.once('SIGTERM', () => {
    // Readers in this process would go on to be refused, as no client with a socket is.
    clearInterval(flushing);
    flush();
    void balancer.close().then(() => process.exit());
  });
  process.once('message', () => {
    if (direct)
      startDirectReaders(pool.handle, workloads[direct.workload] as Workload, direct, log);
  });
  send({ type: 'listening', urls: balancer.urls });
}

process.on('disconnect', () => process.exit());
process.once('message', (launch: Launch) => void run(launch));
