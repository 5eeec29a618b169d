import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import proxyAddr from 'proxy-addr';
import { RateLimiterMemory, RateLimiterRes, type RateLimiterAbstract } from 'rate-limiter-flexible';
import { refusals, type Refusal } from '../../src/chains/refusal.js';
import type { ClientConfig, Config } from '../../src/config/schema.js';
import type { ClientIdentity } from '../proxy/incoming.js';
import { ClientKeys, hashOfKey } from './client-keys.js';

export type CreateLimiter = (options: { points: number; duration: number }) => RateLimiterAbstract;

export const localLimiter: CreateLimiter = (options) => new RateLimiterMemory(options);

type AddressTest = (address: string, hop: number) => boolean;

/** Reading a certificate is slow, and it cannot change while its connection lasts. */
const commonNames = new WeakMap<Socket, unknown>();

function commonNameOf(socket: Socket): unknown {
  if (!(socket instanceof TLSSocket && socket.authorized)) return undefined;
  if (!commonNames.has(socket)) {
    // A socket that has closed gives no certificate.
    const certificate = socket.getPeerCertificate() as { subject?: { CN?: unknown } } | null;
    commonNames.set(socket, certificate?.subject?.CN);
  }
  return commonNames.get(socket);
}

/** An entry under `clients`. */
class NamedClient {
  readonly takeToken: ClientIdentity['takeToken'];
  private readonly keyHash: string | undefined;
  private readonly covers: AddressTest | undefined;

  constructor(
    readonly config: ClientConfig,
    createLimiter: CreateLimiter,
    previous: NamedClient | undefined,
  ) {
    const { name, rateLimit, key, addresses } = config;
    this.keyHash = key === undefined ? undefined : hashOfKey(key);
    this.covers = addresses && proxyAddr.compile(addresses);
    // A reload must not hand out a fresh allowance.
    if (JSON.stringify(previous?.config.rateLimit) === JSON.stringify(rateLimit)) {
      this.takeToken = previous?.takeToken;
    } else if (rateLimit) {
      const limiter = createLimiter({ points: rateLimit.requests, duration: rateLimit.per / 1000 });
      this.takeToken = () => limiter.consume(name).then(() => undefined, rateLimited);
    }
  }

  matches(keyHashes: readonly string[], address: string, socket: Socket): boolean {
    const { certificate } = this.config;
    return (
      (this.keyHash === undefined || keyHashes.includes(this.keyHash)) &&
      (certificate === undefined || certificate === commonNameOf(socket)) &&
      (this.covers?.(address, 0) ?? true)
    );
  }
}

function rateLimited(rejection: unknown): Refusal {
  const wait = rejection instanceof RateLimiterRes ? rejection.msBeforeNext : 0;
  return { ...refusals.rateLimited, retryAfter: Math.max(1, Math.ceil(wait / 1000)) };
}

/** Tells who a request comes from. */
export class Clients {
  /** Undefined when the config names no clients, and so lets everyone in. */
  readonly keys: ClientKeys | undefined;
  private readonly named: readonly NamedClient[];
  private readonly trusts: AddressTest | undefined;

  constructor({ clients, trustedProxies }: Config, createLimiter: CreateLimiter, before?: Clients) {
    const previous = new Map(before?.named.map((client) => [client.config.name, client]));
    this.named = (clients ?? []).map(
      (config) => new NamedClient(config, createLimiter, previous.get(config.name)),
    );
    this.keys = clients && new ClientKeys(clients.flatMap(({ key }) => key ?? []));
    this.trusts = trustedProxies.length > 0 ? proxyAddr.compile(trustedProxies) : undefined;
  }

  /** A request that no entry under `clients` matches is known by its address, and has no `config`. */
  identify(request: IncomingMessage, keyHashes: readonly string[] | undefined): ClientIdentity {
    const { socket } = request;
    const seen = (this.trusts ? proxyAddr(request, this.trusts) : socket.remoteAddress) ?? '';
    const address = seen.startsWith('::ffff:') ? seen.slice('::ffff:'.length) : seen;
    const client = keyHashes && this.named.find((one) => one.matches(keyHashes, address, socket));
    const config = client?.config;
    return { key: config?.name ?? address, address, config, takeToken: client?.takeToken };
  }
}
