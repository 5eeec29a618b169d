import { hash } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { TLSSocket } from 'node:tls';
import proxyAddr from 'proxy-addr';
import { RateLimiterMemory, RateLimiterRes, type RateLimiterAbstract } from 'rate-limiter-flexible';
import { isWrite, type Call } from '../../src/chains/call.js';
import { refusals, type Refusal } from '../../src/chains/refusal.js';
import { toHeight } from '../../src/chains/to-height.js';
import type { RoutePattern } from '../../src/config/route-rules.js';
import type { ClientConfig, Config } from '../../src/config/schema.js';
import type { Caller } from '../proxy/job.js';

export type CreateLimiter = (options: { points: number; duration: number }) => RateLimiterAbstract;

export const localLimiter: CreateLimiter = (options) => new RateLimiterMemory(options);

/** A caller that the config names. */
export class Client {
  readonly limiter: RateLimiterAbstract | undefined;
  readonly keyHash: string | undefined;
  readonly covers: ((address: string, hop: number) => boolean) | undefined;

  constructor(
    readonly config: ClientConfig,
    createLimiter: CreateLimiter,
    previous: Client | undefined,
  ) {
    const { rateLimit, key, addresses } = config;
    this.keyHash = key === undefined ? undefined : hash('sha256', key);
    this.covers = addresses && proxyAddr.compile(addresses);
    // A reload must not hand out a fresh allowance.
    const isSameLimit = JSON.stringify(previous?.config.rateLimit) === JSON.stringify(rateLimit);
    this.limiter = isSameLimit
      ? previous?.limiter
      : rateLimit && createLimiter({ points: rateLimit.requests, duration: rateLimit.per / 1000 });
  }

  /** Answers at once unless the client has a rate limit. */
  admit(pool: string, call: Call): Promise<Refusal | undefined> | Refusal | undefined {
    if (!this.mayMake(pool, call)) return refusals.denied;
    return this.limiter?.consume(this.config.name).then(
      () => undefined,
      (rejection: unknown) => {
        const wait = rejection instanceof RateLimiterRes ? rejection.msBeforeNext : 0;
        return { ...refusals.rateLimited, retryAfter: Math.max(1, Math.ceil(wait / 1000)) };
      },
    );
  }

  private mayMake(pool: string, call: Call): boolean {
    const { pools, readOnly, allow, deny } = this.config;
    const matches = (rule: RoutePattern): boolean => rule.matches(call.request.method, call.names);
    return (
      (pools?.includes(pool) ?? true) &&
      !(readOnly && isWrite(call)) &&
      (allow?.some(matches) ?? true) &&
      !deny.some(matches)
    );
  }
}

export interface Visitor extends Caller {
  readonly client: Client | undefined;
}

/** Tells who a request comes from. */
export class Clients {
  private readonly clients: readonly Client[] | undefined;
  private readonly trusts: ((address: string, hop: number) => boolean) | undefined;

  constructor({ clients, trustedProxies }: Config, createLimiter: CreateLimiter, before?: Clients) {
    const named = (name: string): Client | undefined =>
      before?.clients?.find((client) => client.config.name === name);
    this.clients = clients?.map((config) => new Client(config, createLimiter, named(config.name)));
    this.trusts = trustedProxies.length > 0 ? proxyAddr.compile(trustedProxies) : undefined;
  }

  identify(request: IncomingMessage): Visitor | Refusal {
    const { headers, socket } = request;
    const wanted = headers['x-chainvane-min-height'];
    const minHeight = wanted === undefined ? -1 : toHeight(wanted);
    if (minHeight === undefined) return refusals.badMinHeight;

    const seen = (this.trusts ? proxyAddr(request, this.trusts) : socket.remoteAddress) ?? '';
    const address = seen.startsWith('::ffff:') ? seen.slice('::ffff:'.length) : seen;
    const hasCertificate = socket instanceof TLSSocket && socket.authorized;
    const hasCredentials =
      hasCertificate ||
      (headers.authorization ?? headers.cookie ?? headers['x-api-key']) !== undefined;
    if (!this.clients) {
      return { address, hasCredentials, minHeight, keyHeader: undefined, client: undefined };
    }

    const keyHeader = headers['x-api-key'] === undefined ? 'authorization' : 'x-api-key';
    const key = headers[keyHeader]?.toString().replace(/^bearer +/i, '');
    // Hashes are compared, so that timing tells nothing about a key.
    const keyHash = key === undefined ? undefined : hash('sha256', key);
    const subject = hasCertificate ? socket.getPeerCertificate().subject.CN : undefined;
    const client = this.clients.find(
      (known) =>
        (known.keyHash === undefined || known.keyHash === keyHash) &&
        (known.config.certificate === undefined || known.config.certificate === subject) &&
        (known.covers?.(address, 0) ?? true),
    );
    if (!client) return refusals.unknownCaller;
    const isOurs = keyHeader === 'x-api-key' || client.keyHash !== undefined;
    return {
      address,
      hasCredentials,
      minHeight,
      keyHeader: isOurs ? keyHeader : undefined,
      client,
    };
  }
}
