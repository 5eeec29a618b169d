import type { IncomingMessage } from 'node:http';
import type { RequestHeaders } from '../../src/chains/call.js';
import { refusals, type Refusal } from '../../src/chains/refusal.js';
import { toHeight } from '../../src/chains/to-height.js';
import type { Config } from '../../src/config/schema.js';
import type { ClientIdentity } from '../proxy/incoming.js';
import type { Pool } from '../proxy/pool.js';
import { Clients, type CreateLimiter } from './clients.js';
import { CorsPolicy } from './cors.js';
import { HostPolicy, hostNameOf } from './host-policy.js';
import { PoolDirectory, withoutPrefix } from './pool-directory.js';
import { serverRefusals, unknownHost } from './refusals.js';

/** The headers that the server acts on itself. */
const CONSUMED = ['origin', 'content-encoding', 'x-chainvane-min-height', 'x-chainvane-wait'];

interface RequestHead {
  readonly client: ClientIdentity;
  /** Without the pool's prefix and the balancer's keys. */
  readonly url: string;
  readonly headers: RequestHeaders;
  readonly minHeight: number;
  readonly awaitsConfirmation: boolean;
  /** Flat pairs for each reply, which tell a browser whether the page may read it. */
  readonly corsHeaders: readonly string[] | undefined;
}

export interface Admitted extends RequestHead {
  readonly pool: Pool;
  readonly refusal: undefined;
}

export interface Rejected extends RequestHead {
  readonly pool: Pool | undefined;
  readonly refusal: Refusal;
}

/** Decides from its head alone whether a request or an upgrade may enter. One for each config. */
export class Admission {
  readonly limits: Config['limits'];
  private readonly directory: PoolDirectory;
  private readonly clients: Clients;
  private readonly cors: CorsPolicy;
  private readonly hosts: HostPolicy;

  constructor(config: Config, pools: readonly Pool[], limiter: CreateLimiter, before?: Admission) {
    this.limits = config.limits;
    this.directory = new PoolDirectory(pools);
    this.clients = new Clients(config, limiter, before?.clients);
    this.cors = new CorsPolicy(config);
    this.hosts = new HostPolicy(config);
  }

  admit(request: IncomingMessage): Admitted | Rejected {
    const { url: written = '', headers } = request;
    const mount = this.directory.find(written, headers.host);
    const url = mount ? withoutPrefix(written, mount) : written;
    const keys = this.clients.keys?.take(url, headers);
    const client = this.clients.identify(request, keys?.hashes);

    const { origin, 'x-chainvane-min-height': height, 'x-chainvane-wait': wait } = headers;
    const access = origin === undefined ? 'allowed' : this.cors.accessOf(origin, headers);
    const minHeight = height === undefined ? -1 : toHeight(height);
    const awaitsConfirmation = typeof wait === 'string' && wait.toLowerCase() === 'confirmed';

    let refusal: Refusal | undefined;
    if (access === 'refused') refusal = serverRefusals.foreignOrigin;
    else if (!mount) refusal = refusals.noPool;
    else if (keys && !client.config) refusal = refusals.unknownCaller;
    else if (access === 'needs-key' && !client.config?.key) refusal = serverRefusals.foreignOrigin;
    else if (!client.config?.key && !this.hosts.allows(request)) {
      refusal = unknownHost(hostNameOf(headers.host));
    } else if (minHeight === undefined) refusal = refusals.badMinHeight;
    else if (wait !== undefined && !awaitsConfirmation) refusal = serverRefusals.badWait;

    let corsHeaders: readonly string[] | undefined;
    if (origin !== undefined)
      corsHeaders = access === 'refused' ? undefined : this.cors.grant(origin);
    else if (!client.config?.key) corsHeaders = this.cors.limitEmbedding(headers);

    const isPlain = (keys ?? origin ?? height ?? wait ?? headers['content-encoding']) === undefined;
    return {
      pool: mount?.pool,
      refusal,
      client,
      url: keys?.url ?? url,
      headers: isPlain ? headers : without(headers, keys?.withheld),
      minHeight: minHeight ?? -1,
      awaitsConfirmation,
      corsHeaders,
    } as Admitted | Rejected;
  }
}

/** A copy, because the original is admitted again after a reload. */
function without(headers: RequestHeaders, withheld: readonly string[] = []): RequestHeaders {
  const kept: Record<string, RequestHeaders[string]> = {};
  for (const name in headers) {
    if (!CONSUMED.includes(name) && !withheld.includes(name)) kept[name] = headers[name];
  }
  return kept;
}
