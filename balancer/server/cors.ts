import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import type { Answer } from '../../src/chains/answer.js';
import type { Config } from '../../src/config/schema.js';

const EXPOSED = 'x-request-id, x-chainvane-height, retry-after';
/** A wallet is installed by its user, unlike a page, and browsers exempt it from CORS anyway. */
const EXTENSION = /^(chrome|moz|safari-web)-extension:\/\//;
const NO_EMBEDDING = ['cross-origin-resource-policy', 'same-origin'];
const PREFLIGHT_SECONDS = '600';

/** What a web page on some origin may do. */
export type OriginAccess = 'allowed' | 'needs-key' | 'refused';

/**
 * The one policy for web pages, on HTTP and WebSockets alike. Nodes have no say, since Asch opens
 * every record to every origin. Unless origins are listed, a page on another origin needs a key:
 * its visitor's address or certificate says nothing about the page.
 */
export class CorsPolicy {
  private readonly origins: readonly string[] | undefined;
  private readonly hasKeys: boolean;
  private readonly allowsCredentials: boolean;

  constructor({ cors: { origins }, clients, tls }: Config) {
    this.origins = origins;
    this.hasKeys = clients?.some(({ key }) => key !== undefined) ?? false;
    // socket.io's client asks for credentials, but "*" must not lend every page a certificate.
    this.allowsCredentials = !(origins?.includes('*') && tls?.clientCa !== undefined);
  }

  accessOf(origin: string, headers: IncomingHttpHeaders): OriginAccess {
    const { origins } = this;
    const isOwn =
      origin.replace(/^https?:\/\//, '') === headers.host ||
      headers['sec-fetch-site'] === 'same-origin';
    if (isOwn) return 'allowed';
    if (origins) return origins.includes('*') || origins.includes(origin) ? 'allowed' : 'refused';
    if (EXTENSION.test(origin)) return 'allowed';
    return this.hasKeys ? 'needs-key' : 'refused';
  }

  /**
   * A page that loads a reply as a script or an image sends no `Origin`, and through JSONP could
   * read it. These headers make its browser refuse, unless the page is on a listed origin.
   */
  limitEmbedding({
    referer = '',
    'accept-language': language,
  }: IncomingHttpHeaders): readonly string[] | undefined {
    const isListed = (origin: string): boolean =>
      origin === '*' || referer.startsWith(`${origin}/`);
    // Browsers always name a language, so most other clients are spared the header.
    return language === undefined || this.origins?.some(isListed) ? undefined : NO_EMBEDDING;
  }

  /** The headers that let a page on `origin` read a reply. */
  grant(origin: string): string[] {
    const headers = ['access-control-allow-origin', origin, 'vary', 'origin'];
    headers.push('access-control-expose-headers', EXPOSED);
    if (this.allowsCredentials) headers.push('access-control-allow-credentials', 'true');
    return headers;
  }
}

/** A browser sends no key with a preflight, so it is granted, and the real request is judged. */
export function answerPreflight({ method, headers }: IncomingMessage): Answer | undefined {
  const asked = headers['access-control-request-method'];
  if (method !== 'OPTIONS' || asked === undefined || !headers.origin) return undefined;
  const granted = [
    ['access-control-allow-methods', asked],
    ['access-control-allow-headers', headers['access-control-request-headers'] ?? ''],
    ['access-control-max-age', PREFLIGHT_SECONDS],
  ];
  return { status: 204, headers: granted.flat(), body: Buffer.alloc(0) };
}
