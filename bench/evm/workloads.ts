import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Pool } from 'undici';
import { WebSocket } from 'ws';
import { NO_ENVELOPE, requestText } from '../../src/chains/jsonrpc/envelope.js';
import { listText } from '../../src/chains/jsonrpc/json-text.js';
import type { Scope } from '../harness/scope.js';
import { EMITTERS } from '../mock-nodes/evm-chain.js';
import { LARGE_BYTES, LARGE_METHOD, type EvmFleet } from './fleet.js';

export interface Workload {
  readonly name: string;
  /** How many requests, or notifications, make one round. */
  readonly count: number;
  /** Connects, and returns a way to play one round. A wrong answer rejects. */
  prepare(scope: Scope, url: string, fleet: EvmFleet): Promise<() => Promise<void>>;
}

export const JSON_TYPE = { 'content-type': 'application/json' };
const BATCH = 100;
const SUBSCRIBERS = 1000;
const BLOCKS = 15;
const CONNECTING_AT_ONCE = 100;

let serial = 0;
/** Each is unlike any other, so that none is cached or merged. */
export function uniqueCall(): string {
  const data = `0x70a08231${(++serial).toString(16).padStart(64, '0')}`;
  return requestText(
    { id: `${serial}`, version: '2.0' },
    'eth_call',
    `[{"to":"${EMITTERS[0]}","data":"${data}"},"latest"]`,
  );
}

function posts(
  name: string,
  { count, clients }: { count: number; clients: number },
  nextBody: () => string,
  isRight: (answer: Buffer) => boolean,
): Workload {
  return {
    name,
    count,
    prepare(scope, url) {
      const pool = new Pool(url);
      scope.defer(() => pool.destroy());
      const client = async (): Promise<void> => {
        for (let sent = 0; sent < count / clients; sent++) {
          const { body } = await pool.request({
            method: 'POST',
            path: '/',
            headers: JSON_TYPE,
            body: nextBody(),
          });
          const answer = Buffer.from(await body.arrayBuffer());
          if (!isRight(answer)) throw new Error(`${name}: ${answer.toString('utf8', 0, 200)}`);
        }
      };
      return Promise.resolve(async () => {
        await Promise.all(Array.from({ length: clients }, client));
      });
    },
  };
}

const hasResults = (count: number) => (answer: Buffer) =>
  answer.toString().split('"result"').length === count + 1;

const subscribers: Workload = {
  name: '1,000 subscribers, per notification',
  count: SUBSCRIBERS * BLOCKS,
  async prepare(scope, url, fleet) {
    let heard = 0;
    const subscribe = async (): Promise<void> => {
      const socket = new WebSocket(url.replace('http', 'ws'));
      scope.defer(() => socket.terminate());
      await once(socket, 'open');
      socket.send(requestText(NO_ENVELOPE, 'eth_subscribe', '["newHeads"]'));
      await once(socket, 'message');
      socket.on('message', () => heard++);
    };
    for (let open = 0; open < SUBSCRIBERS; open += CONNECTING_AT_ONCE) {
      await Promise.all(Array.from({ length: CONNECTING_AT_ONCE }, subscribe));
    }
    return async () => {
      for (let block = 0; block < BLOCKS; block++) {
        const deadline = performance.now() + fleet.blockTime;
        heard = 0;
        fleet.forge();
        while (heard < SUBSCRIBERS && performance.now() < deadline) await sleep(2);
        if (heard !== SUBSCRIBERS) throw new Error(`a block was heard ${heard} times`);
      }
    };
  },
};

export const batches = posts(
  'Batches of 100',
  { count: 600, clients: 8 },
  () => listText(Array.from({ length: BATCH }, uniqueCall)),
  hasResults(BATCH),
);

export const workloads: readonly Workload[] = [
  posts('Single calls', { count: 6400, clients: 32 }, uniqueCall, hasResults(1)),
  posts(
    '20 MB results',
    { count: 12, clients: 2 },
    () => requestText(NO_ENVELOPE, LARGE_METHOD, '["latest"]'),
    ({ length }) => length > LARGE_BYTES,
  ),
  subscribers,
];
