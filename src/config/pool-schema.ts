import { z } from 'zod';
import type { Chain } from '../chains/adapter.js';
import { planSchema } from './plan-schema.js';
import { routeRuleSchema } from './route-rules.js';
import { count, duration, hostName, name, secret, size } from './values.js';

const nodeTlsSchema = z.strictObject({
  ca: z.string().optional().describe('A PEM file with the authority that signed the node.'),
  cert: z.string().optional().describe('A PEM certificate to show to the node.'),
  key: z.string().optional().describe('Its private key.'),
});

export const nodeSchema = z.strictObject({
  name: name.describe('Unique across pools. Its agent uses the same name.'),
  url: z
    .url({ protocol: /^https?$/, error: 'write a URL such as http://127.0.0.1:4096' })
    .describe('May hold a path, a query and credentials, none of which is ever shown.'),
  socketUrl: z
    .url({ protocol: /^wss?$/, error: 'write a ws:// or wss:// URL' })
    .optional()
    .describe('A WebSocket on which the node announces blocks.'),
  headers: z
    .record(z.string().regex(/^[\w-]+$/), z.string().regex(/^[ -~]*$/, 'must be plain ASCII'))
    .default({})
    .describe("Sent with every request to this node, in place of the client's."),
  cookieFile: z
    .string()
    .min(1)
    .optional()
    .describe(
      "A file with `user:password`, such as Bitcoin's `.cookie`. It is read whenever the node asks for a password.",
    ),
  tls: nodeTlsSchema
    .optional()
    .describe('For an `https` node with a private authority or client certificates.'),
  agentToken: secret.optional().describe("The only token that this node's agent may use."),
  cores: z
    .number()
    .positive()
    .optional()
    .describe('Used while no agent reports. The default is 1.'),
  backup: z
    .boolean()
    .default(false)
    .describe(
      "Used only when no other node can serve. It is polled slowly while idle, and never gets a client's own headers.",
    ),
  budget: z
    .strictObject({
      perSecond: z.number().positive().optional().describe('The most requests in any second.'),
      perDay: count.optional().describe('The most requests from midnight to midnight, UTC.'),
    })
    .optional()
    .describe(
      "For a paid provider. Probes and each call of a batch count. It never gets a client's own headers.",
    ),
  lacks: z
    .array(z.string().toLowerCase())
    .default([])
    .describe('Methods that the node does not have. They are also found by probes.'),
  caps: z
    .record(z.string(), count)
    .default({})
    .describe(
      'Its limits on `batch` (calls) and `logRange` (blocks). They are also found by probes.',
    ),
});

const commonKeys = {
  prefix: z
    .string()
    .regex(/^(\/[\w.-]+)+$/, 'write a path such as /records, with no trailing slash')
    .optional()
    .describe(
      'The path at which the pool is served, which nodes do not see. By default `/` for a lone pool, else `/NAME`.',
    ),
  host: hostName.optional().describe('The host name at which the pool is served.'),
  network: z.coerce
    .string()
    .optional()
    .describe(
      'The chain id, or the genesis block id. Nodes on any other network never serve. By default most nodes decide.',
    ),
  policy: z
    .enum(['headroom', 'residual-share', 'least-latency'])
    .default('headroom')
    .describe('How to choose among the nodes that may answer.'),
  writers: z
    .union([z.array(name).min(1), z.record(z.string(), z.array(name).min(1))], {
      error: 'list node names, or list them under each ledger',
    })
    .optional()
    .describe(
      'The nodes that take writes, or a list for each ledger. By default those found to forge, or else any.',
    ),
  routes: z
    .array(routeRuleSchema)
    .default([])
    .describe(
      "Each entry of a pool's `routes`. In `match`, `:name` stands for one path segment and `*` for anything. Letter case is ignored, `GET` covers `HEAD`, and the query is not matched.",
    ),
  copies: count.default(2).describe('How many nodes must hold a block before it is served.'),
  spotChecks: z
    .number()
    .min(0)
    .max(1)
    .default(0.05)
    .describe(
      'The share of deterministic reads that is repeated on another node, up to ten a second.',
    ),
  maxLag: z
    .int()
    .nonnegative()
    .default(0)
    .describe(
      'Blocks by which a read may be older than the served height. It lets reads go back in time.',
    ),
  whenBehind: z
    .enum(['wait', 'serve'])
    .default('wait')
    .describe(
      '`serve` answers from the best node when none has the served height. It lets reads go back in time.',
    ),
  hedge: z.boolean().default(true).describe('Whether a slow read may also go to a second node.'),
  cache: z
    .union([z.boolean(), size], { error: 'write false, or a size such as 32MB' })
    .default(true)
    .transform((value) => (value === true ? 16 * 2 ** 20 : Number(value)))
    .describe('A size, 16MB by default, or `false` to turn off caching and merging.'),
  plan: planSchema,
  maxQueue: z.int().nonnegative().default(5000).describe('Requests that may wait for a slot.'),
  timeouts: z
    .strictObject({
      connect: duration.prefault('2s').describe('To open a connection.'),
      probe: duration.prefault('5s').describe('Raise it if one query can block a node for longer.'),
      queue: duration.prefault('2s').describe('To wait for a slot.'),
      attempt: duration
        .prefault('30s')
        .describe("For one node's answer, or a stall in a streamed one."),
      request: duration
        .prefault('60s')
        .describe('The deadline of a request or a batch, whatever it waits for.'),
    })
    .prefault({})
    .describe('How long each step of a request may take.'),
};

export type NodeConfig = z.output<typeof nodeSchema> & {
  readonly keeps: Partial<Record<string, number>>;
};

export interface DiscoverConfig {
  readonly every: number;
  readonly namePrefix: string;
  /** The settings of each node found. The host of its URL is the name to look up. */
  readonly node: Omit<NodeConfig, 'name'>;
}

/** Also holds the keys that its chain adds. */
export type PoolConfig = z.output<z.ZodObject<typeof commonKeys>> & {
  readonly chain: string;
  readonly nodes: NodeConfig[];
  readonly discover?: DiscoverConfig;
  readonly blockTime: number;
  readonly maxInFlight: number;
};

function keepsSchema({ historyKinds = [] }: Chain): z.ZodType<NodeConfig['keeps']> {
  return z
    .strictObject(
      Object.fromEntries(
        historyKinds.map((kind) => [
          kind,
          count.optional().describe(`Recent blocks whose ${kind} it keeps.`),
        ]),
      ),
    )
    .default({})
    .describe('How many recent blocks a pruned node keeps, by kind of data.');
}

function discoverSchema(chain: Chain): z.ZodType<DiscoverConfig> {
  return nodeSchema
    .omit({ name: true, agentToken: true })
    .extend({
      url: nodeSchema.shape.url.describe(
        'Its host is looked up: as SRV if it starts with `_`, else as A or AAAA.',
      ),
      keeps: keepsSchema(chain),
      every: duration.prefault('5s').describe('The pause between lookups.'),
      namePrefix: z
        .string()
        .regex(/^(\w[\w.-]{0,19})?$/, 'write up to 20 letters, digits, dots and dashes')
        .default('')
        .describe('Put before each name, for when two pools find the same hosts.'),
    })
    .transform(({ every, namePrefix, ...node }) => ({ every, namePrefix, node }))
    .describe(
      "A pool's `discover` adds a node for each DNS record. It also takes a node's keys, but for `name` and `agentToken`.",
    );
}

export function poolSchema(chains: Readonly<Record<string, Chain>>): z.ZodType<PoolConfig> {
  const variants = Object.entries(chains).map(([chainName, chain]) =>
    z.strictObject({
      ...chain.options,
      ...commonKeys,
      chain: z.literal(chainName).describe('The kind of node.'),
      nodes: z
        .array(nodeSchema.extend({ keeps: keepsSchema(chain) }))
        .default([])
        .describe("Each entry of a pool's `nodes`."),
      discover: discoverSchema(chain).optional(),
      blockTime: duration
        .prefault(`${chain.blockTime}ms`)
        .describe('A first guess, until it is measured.'),
      maxInFlight: count
        .default(chain.maxInFlight ?? 128)
        .describe('Requests at once on each node.'),
    }),
  );
  type Variant = (typeof variants)[number];
  return z.discriminatedUnion('chain', variants as [Variant, ...Variant[]]);
}

/** The path at which clients find a pool. A lone pool is at the root. */
export function mountOf(name: string, { host, prefix }: PoolConfig, pools: number): string {
  return prefix ?? (pools === 1 || host !== undefined ? '' : `/${name}`);
}

/** The nodes named to take a ledger's writes, or undefined when any node may. */
export function writersOf({ writers }: PoolConfig, ledger: string): string[] | undefined {
  return Array.isArray(writers) ? writers : writers?.[ledger];
}
