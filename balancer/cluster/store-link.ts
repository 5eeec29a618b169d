import { Valkey } from 'iovalkey';
import { RateLimiterRedis } from 'rate-limiter-flexible';
import { field } from '../../src/chains/answer.js';
import type { ClusterConfig } from '../../src/config/schema.js';
import { describeFailure } from '../upstream/transport-errors.js';
import { localLimiter, type CreateLimiter } from '../server/clients.js';

const RECONNECT_MS = 200;

const SWAP = `
local current = redis.call('GET', KEYS[1])
if (current or '') ~= ARGV[1] then return current end
redis.call('SET', KEYS[1], ARGV[2])
return ARGV[2]`;

const COMPLAINTS: Record<string, string> = {
  NOAUTH: 'wants a password',
  WRONGPASS: 'refuses the user name or password',
  NOPERM: 'does not let this user read, write and run scripts',
  READONLY: 'is a read-only replica',
  OOM: 'is out of memory',
  UNREADABLE: 'holds a state that this version cannot read',
  'Command timed out': 'does not answer in time',
};

/** The connection to Valkey or Redis. Nothing is queued or sent again while it is down. */
export class StoreLink {
  /** Without the credentials. */
  readonly address: string;
  /** How many connections were made. Between two, the server may have lost any of its data. */
  connections = 0;
  private readonly client: Valkey;
  private readonly prefix: string;
  private connectionError: unknown;

  constructor({ url, name, timeout }: ClusterConfig) {
    this.address = new URL(url).host;
    this.prefix = `chainvane:${name}`;
    this.client = new Valkey(url, {
      lazyConnect: true,
      enableOfflineQueue: false,
      autoResendUnfulfilledCommands: false,
      maxRetriesPerRequest: 0,
      connectTimeout: timeout,
      commandTimeout: timeout,
      disconnectTimeout: 0,
      retryStrategy: () => RECONNECT_MS,
    });
    this.client.on('error', (error) => (this.connectionError = error));
    this.client.on('ready', () => {
      this.connections++;
      this.connectionError = undefined;
    });
  }

  /** Resolves after the first try, whatever came of it. Further tries follow by themselves. */
  async connect(): Promise<void> {
    await this.client.connect().catch(() => undefined);
  }

  read(): Promise<string | null> {
    return this.client.get(`${this.prefix}:state`);
  }

  /** Writes `next` if the state is still `expected`. Returns the state as it then stands. */
  async swap(expected: string | null, next: string): Promise<string | null> {
    const key = `${this.prefix}:state`;
    return (await this.client.eval(SWAP, 1, key, expected ?? '', next)) as string | null;
  }

  /** While the store is lost, each balancer counts by itself. */
  readonly createLimiter: CreateLimiter = (options) =>
    new RateLimiterRedis({
      ...options,
      storeClient: this.client,
      keyPrefix: `${this.prefix}:rate:${options.duration}`,
      inMemoryBlockOnConsumed: options.points + 1,
      insuranceLimiter: localLimiter(options),
    });

  /** Words a failure from its code alone, since an error may quote the password. */
  describe(failure: unknown): string {
    const error = this.connectionError ?? failure;
    const said = String(field(error, 'code') ?? field(error, 'message'));
    const complaint = Object.entries(COMPLAINTS).find(([start]) => said.startsWith(start));
    return complaint?.[1] ?? describeFailure(error);
  }

  /** A connection that failed may be dead, or lead to a server that is no longer the primary. */
  reconnect(): void {
    if (this.client.status === 'ready') this.client.disconnect(true);
  }

  close(): void {
    this.client.disconnect();
  }
}
