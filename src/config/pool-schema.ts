import { z } from 'zod';
import type { Chain } from '../chains/adapter.js';
import { planSchema } from './plan-schema.js';
import { routeRuleSchema } from './route-rules.js';
import { count, duration, name, secret, size } from './values.js';

const nodeTlsSchema = z.strictObject({
  ca: z.string().optional().describe('A PEM file with the authority that signed the node.'),
  cert: z.string().optional(),
  key: z.string().optional(),
});

export const nodeSchema = z.strictObject({
  name,
  url: z.url({ protocol: /^https?$/, error: 'write a URL such as http://127.0.0.1:4096' }),
  socketUrl: z.url({ protocol: /^wss?$/, error: 'write a ws:// or wss:// URL' }).optional(),
  headers: z
    .record(z.string().regex(/^[\w-]+$/), z.string().regex(/^[ -~]*$/, 'must be plain ASCII'))
    .default({})
    .describe('Sent with every request to this node.'),
  tls: nodeTlsSchema.optional(),
  agentToken: secret.optional().describe("The only token that this node's agent may use."),
  cores: z.number().positive().optional().describe('Used while no agent reports.'),
  backup: z.boolean().default(false).describe('Used only when no other node can serve.'),
});

const commonKeys = {
  prefix: z
    .string()
    .regex(/^(\/[\w.-]+)+$/, 'write a path such as /records, with no trailing slash')
    .optional(),
  host: z.string().toLowerCase().optional(),
  network: z.coerce.string().optional().describe('Nodes on any other network never serve.'),
  policy: z.enum(['headroom', 'residual-share', 'least-latency']).default('headroom'),
  writers: z
    .union([z.array(name).min(1), z.record(z.string(), z.array(name).min(1))], {
      error: 'list node names, or list them under each ledger',
    })
    .optional(),
  routes: z.array(routeRuleSchema).default([]),
  maxLag: z.int().nonnegative().default(0),
  whenBehind: z.enum(['wait', 'serve']).default('wait'),
  hedge: z.boolean().default(true),
  cache: z
    .union([z.boolean(), size], { error: 'write false, or a size such as 32MB' })
    .default(true)
    .transform((value) => (value === true ? 16 * 2 ** 20 : Number(value))),
  maxInFlight: count.default(128).describe('For each node.'),
  plan: planSchema,
  maxQueue: z.int().nonnegative().default(5000),
  timeouts: z
    .strictObject({
      connect: duration.prefault('2s'),
      probe: duration.prefault('5s'),
      queue: duration.prefault('2s'),
      attempt: duration.prefault('30s'),
      request: duration.prefault('60s'),
    })
    .prefault({}),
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
};

function keepsSchema({ historyKinds = [] }: Chain): z.ZodType<NodeConfig['keeps']> {
  return z
    .strictObject(Object.fromEntries(historyKinds.map((kind) => [kind, count.optional()])))
    .default({})
    .describe('How many recent blocks a pruned node keeps, by kind of data.');
}

function discoverSchema(chain: Chain): z.ZodType<DiscoverConfig> {
  return nodeSchema
    .omit({ name: true, agentToken: true })
    .extend({
      keeps: keepsSchema(chain),
      every: duration.prefault('5s'),
      namePrefix: z
        .string()
        .regex(/^(\w[\w.-]{0,19})?$/, 'write up to 20 letters, digits, dots and dashes')
        .default(''),
    })
    .transform(({ every, namePrefix, ...node }) => ({ every, namePrefix, node }))
    .describe('Adds a node for each DNS record of the host in url: SRV if it starts with _.');
}

export function poolSchema(chains: Readonly<Record<string, Chain>>): z.ZodType<PoolConfig> {
  const variants = Object.entries(chains).map(([chainName, chain]) =>
    z.strictObject({
      ...chain.options,
      ...commonKeys,
      chain: z.literal(chainName),
      nodes: z.array(nodeSchema.extend({ keeps: keepsSchema(chain) })).default([]),
      discover: discoverSchema(chain).optional(),
      blockTime: duration.prefault(`${chain.blockTime}ms`),
    }),
  );
  type Variant = (typeof variants)[number];
  return z.discriminatedUnion('chain', variants as [Variant, ...Variant[]]);
}

/** The nodes named to take a ledger's writes, or undefined when any node may. */
export function writersOf({ writers }: PoolConfig, ledger: string): string[] | undefined {
  return Array.isArray(writers) ? writers : writers?.[ledger];
}
