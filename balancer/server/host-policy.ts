// A web page can point its own name at the balancer's address (DNS rebinding). Its browser then
// takes the balancer for the page's own origin, and lets it read every reply. The page cannot
// change `Host`, so requests for a name that a stranger could own are refused.
import type { IncomingMessage } from 'node:http';
import { isIPv4 } from 'node:net';
import type { Config } from '../../src/config/schema.js';

/** Nobody can register a name under these. They cover Docker, Kubernetes and private clouds. */
const PRIVATE_DOMAINS = ['.localhost', '.internal', '.svc', '.cluster.local', '.home.arpa'];

/** A `Host` header in lower case, without its port or a final dot. */
export function hostNameOf(header = ''): string {
  return header.replace(/\.?(:\d*)?$/, '').toLowerCase();
}

export class HostPolicy {
  private readonly allowsAll: boolean;
  /** One that starts with a dot stands for a domain and every name under it. */
  private readonly names: readonly string[];
  /** Nearly every request has the same header as the one before it. */
  private lastAllowed: string | undefined;

  constructor({ allowedHosts, listen, pools, tls, cors }: Config) {
    // With TLS the browser checks the name itself, and with "*" every page may read anyway.
    this.allowsAll = tls !== undefined || [allowedHosts, cors.origins].flat().includes('*');
    const ofPools = Object.values(pools).flatMap(({ host }) => host ?? []);
    this.names = [...PRIVATE_DOMAINS, ...allowedHosts, ...ofPools, hostNameOf(listen.host)];
  }

  allows(request: IncomingMessage): boolean {
    const { host } = request.headers;
    if (this.allowsAll || host === this.lastAllowed) return true;
    if (!this.isOurs(hostNameOf(host))) return !mayBeFromReboundPage(request);
    this.lastAllowed = host;
    return true;
  }

  /** A name with no dot, as a container or a service has, is not in the public DNS. */
  private isOurs(host: string): boolean {
    const covers = (name: string): boolean =>
      name.startsWith('.') ? `.${host}`.endsWith(name) : host === name;
    const isAddress = host.startsWith('[') || isIPv4(host);
    return isAddress || !host.includes('.') || this.names.some(covers);
  }
}

/** Judged by what a page can neither add nor remove, which rules out `User-Agent`. */
function mayBeFromReboundPage({ method, headers }: IncomingMessage): boolean {
  const { origin, host } = headers;
  // Browsers send this only over HTTPS, as to a proxy in front. Node.js's fetch always sends it.
  if (headers['sec-fetch-mode'] !== undefined) return false;
  // Any other origin is for the CORS policy to judge.
  if (origin !== undefined) return origin === `http://${host}`;
  // Browsers name the origin of each write and WebSocket. Old ones did not, but name a language.
  const wouldNameOrigin = (method !== 'GET' && method !== 'HEAD') || 'sec-websocket-key' in headers;
  return !wouldNameOrigin || 'accept-language' in headers;
}
