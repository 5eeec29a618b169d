import type { LookupAddress, SrvRecord } from 'node:dns';
import { lookup, Resolver } from 'node:dns/promises';
import { isIPv6 } from 'node:net';
import type { DiscoverConfig, NodeConfig } from '../../../src/config/pool-schema.js';

export interface NameService {
  addresses(host: string): Promise<LookupAddress[]>;
  services(host: string): Promise<Pick<SrvRecord, 'name' | 'port'>[]>;
}

export const systemNameService: NameService = {
  addresses: (host) => lookup(host, { all: true }),
  services: (host) => new Resolver({ timeout: 1000, tries: 2 }).resolveSrv(host),
};

const MAX_NODES = 1000;

interface Endpoint {
  readonly name: string;
  readonly host: string;
  readonly port?: number;
}

/** The nodes that DNS lists now, sorted by name. Throws when it lists none, or too many. */
export async function findNodes(config: DiscoverConfig, dns: NameService): Promise<NodeConfig[]> {
  const { namePrefix, node } = config;
  const { hostname } = new URL(node.url);
  const endpoints = await (hostname.startsWith('_') ? byService : byAddress)(hostname, dns);
  if (endpoints.length === 0) throw new Error('it lists no node');
  if (endpoints.length > MAX_NODES) throw new Error(`it lists over ${MAX_NODES} nodes`);
  return endpoints
    .map(({ name, host, port }) => ({
      ...node,
      name: namePrefix + name,
      url: moved(node.url, host, port),
      socketUrl: node.socketUrl && moved(node.socketUrl, host),
    }))
    .sort((a, b) => a.name.localeCompare(b.name) || a.url.localeCompare(b.url));
}

/** Kubernetes starts each target with the pod's host name. A lone dot means "no such service". */
async function byService(hostname: string, dns: NameService): Promise<Endpoint[]> {
  return (await dns.services(hostname))
    .filter(({ name }) => /^\w[\w.-]*$/.test(name))
    .map(({ name, port }) => ({ name: name.replace(/\..*/, ''), host: name, port }));
}

/** A node with an address of each family must not count, and vote, twice. */
async function byAddress(hostname: string, dns: NameService): Promise<Endpoint[]> {
  const found = await dns.addresses(hostname);
  const family = Math.min(...found.map((one) => one.family));
  return found
    .filter((one) => one.family === family)
    .map(({ address }) => ({ name: address, host: isIPv6(address) ? `[${address}]` : address }));
}

function moved(template: string, host: string, port?: number): string {
  const url = new URL(template);
  url.hostname = host;
  if (port !== undefined) url.port = String(port);
  return url.href;
}
