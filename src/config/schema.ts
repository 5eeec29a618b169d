import { z } from 'zod';
import type { Chain } from '../chains/adapter.js';
import { healthSchema } from './health-schema.js';
import { poolSchema, type PoolConfig } from './pool-schema.js';
import { routePatternSchema } from './route-rules.js';
import {
  address,
  addressRange,
  count,
  duration,
  hostPattern,
  name,
  origin,
  secret,
  size,
} from './values.js';

const DEFAULT_MEMORY = 512 * 2 ** 20;
/** With fewer, no client's share of the memory would hold one body of the largest size. */
export const BODIES_IN_MEMORY = 10;

const tlsSchema = z.strictObject({
  cert: z.string().describe('A PEM file with the certificate and its chain.'),
  key: z.string().describe('A PEM file with the private key.'),
  clientCa: z.string().optional().describe('Callers must show a certificate signed by this.'),
});

const clientSchema = z
  .strictObject({
    name: name.describe('Shown in metrics, logs and the audit log.'),
    key: secret.optional().describe('A secret that it sends in a header or the URL.'),
    certificate: z.string().optional().describe("The common name of the client's certificate."),
    addresses: z
      .array(addressRange)
      .min(1)
      .optional()
      .describe('The addresses or ranges that it must come from.'),
    pools: z.array(name).optional().describe('The only pools that it may use.'),
    allow: z.array(routePatternSchema).optional().describe('Route patterns. All else is denied.'),
    deny: z.array(routePatternSchema).default([]).describe('Route patterns that it may not use.'),
    readOnly: z.boolean().default(false).describe('Denies every write.'),
    priority: z.int().default(0).describe('When requests wait for a node, higher ones go first.'),
    rateLimit: z
      .strictObject({
        requests: count.describe('Each call of a batch or a WebSocket counts.'),
        per: duration.prefault('1s').describe('The period that they are counted in.'),
      })
      .optional()
      .describe('Past it, calls get a 429.'),
  })
  .refine((client) => client.key ?? client.certificate ?? client.addresses, {
    error: 'give a key, a certificate or addresses',
  });

const clusterSchema = z.strictObject({
  url: z
    .string()
    .regex(
      /^(redis|valkey)s?:\/\/(([^\s%/?#]|%[0-7][\da-fA-F])*@)?[^\s/?#@]+(\/\d*)?$/,
      'write a URL such as redis://:PASSWORD@127.0.0.1:6379, with the password percent-encoded',
    )
    .refine((url) => URL.canParse(url), 'has no valid host and port')
    .describe(
      'A `redis://` or `valkey://` URL, with `s` for TLS and the password percent-encoded.',
    ),
  name: name
    .default('default')
    .describe(
      'Keeps apart groups that use one server. In a group, pools of one name must be one chain.',
    ),
  timeout: duration.prefault('2s').describe('How long the server may take to answer.'),
  whenLost: z
    .enum(['refuse', 'serve'])
    .default('refuse')
    .describe('With `serve`, reads may go back in time between balancers while the store is lost.'),
});

const topKeys = {
  listen: address
    .prefault('127.0.0.1:8080')
    .describe('Where clients connect. A bare port binds to loopback.'),
  tls: tlsSchema.optional().describe('Serves clients over HTTPS.'),
  admin: z
    .strictObject({
      listen: address
        .prefault('127.0.0.1:8081')
        .describe('Where the dashboard, the admin API and metrics are served.'),
      token: secret.optional().describe('Required when the admin listener is off loopback.'),
      tls: tlsSchema.optional().describe('Serves the admin listener over HTTPS.'),
    })
    .prefault({})
    .describe('The listener for operators.'),
  agents: z
    .strictObject({
      listen: address.prefault('127.0.0.1:8082').describe('Where agents connect.'),
      token: secret
        .optional()
        .describe('Shared by all agents. With no token at all, the port stays closed.'),
      tls: tlsSchema.optional().describe('Serves agents over TLS.'),
    })
    .prefault({})
    .describe('The listener for agents.'),
  dataDir: z
    .string()
    .default('./chainvane-data')
    .describe('Where state and history are kept. Each balancer needs its own.'),
  cluster: clusterSchema.optional().describe('Joins several balancers into one group.'),
  health: healthSchema
    .prefault({})
    .describe('Forecasters, detectors and stored history, under `health`.'),
  clients: z
    .array(clientSchema)
    .min(1)
    .optional()
    .describe('Each entry of `clients` is a caller. When any is listed, all others are refused.'),
  trustedProxies: z
    .array(addressRange)
    .default([])
    .describe('The proxies whose X-Forwarded-For is believed.'),
  allowedHosts: z
    .array(hostPattern)
    .default([])
    .describe(
      'The public names at which clients without a key or TLS reach it. `.example.org` is a whole domain.',
    ),
  cors: z
    .strictObject({
      origins: z
        .array(origin)
        .optional()
        .describe(
          'The web pages that may use the balancer, or `*`. Unset, a page on another origin needs a key.',
        ),
    })
    .prefault({})
    .describe('Requests from web pages.'),
  accessLog: z
    .boolean()
    .default(false)
    .describe('Logs a line for each call, with no path or body.'),
  audit: z
    .strictObject({
      file: z.string().describe('Each access is appended to it as a JSON line.'),
      key: z
        .string()
        .min(16, 'use at least 16 characters, or the hashes could be guessed')
        .describe('Paths and transaction ids are hashed with it.'),
    })
    .optional()
    .describe('Records who read or wrote what.'),
  limits: z
    .strictObject({
      body: size
        .prefault('8MB')
        .describe('A request body or a WebSocket message, once inflated. Past it, a 413.'),
      memory: size
        .optional()
        .describe(
          'All that requests may hold together. The default is 512MB, or ten times `body` if that is more.',
        ),
      headers: size.prefault('16KB').describe('A request line and its headers. Past it, a 431.'),
      connections: count
        .default(20_000)
        .describe(
          'For each port. Past it, the address with the most gives way. Raise the open-file limit to match.',
        ),
      headersTime: duration.prefault('10s').describe('To send the headers. Past it, a 408.'),
      bodyTime: duration.prefault('30s').describe('To send the body, on top of `headersTime`.'),
      stallTime: duration
        .prefault('20s')
        .describe('A client that stops sending its body, or reading its reply, is cut off.'),
      bufferedAnswer: size.prefault('1MB').describe('Larger answers are streamed.'),
    })
    .transform((limits) => ({
      ...limits,
      memory: limits.memory ?? Math.max(DEFAULT_MEMORY, BODIES_IN_MEMORY * limits.body),
    }))
    .prefault({})
    .describe('What clients may make the balancer hold or wait for.'),
};

export type TlsConfig = z.output<typeof tlsSchema>;
export type ClusterConfig = z.output<typeof clusterSchema>;
export type ClientConfig = z.output<typeof clientSchema>;
export type Config = z.output<z.ZodObject<typeof topKeys>> & {
  readonly pools: Record<string, PoolConfig>;
};

export function configSchema(chains: Readonly<Record<string, Chain>>): z.ZodType<Config> {
  return z.strictObject({
    ...topKeys,
    pools: z
      .record(name, poolSchema(chains))
      .describe('Each entry of `pools` has a `chain`, and `nodes` or `discover`.'),
  });
}
