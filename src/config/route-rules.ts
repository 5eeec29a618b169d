import { z } from 'zod';
import type { Call } from '../chains/call.js';
import { duration } from './values.js';

const SYNTAX = /^(?:([a-z]+) +)?(\S+)$/i;

/**
 * An optional method and a name, such as `GET /api/chains/records/patients/:id` or `eth_get*`.
 * `:name` stands for one path segment and `*` for anything. Letter case is ignored.
 */
export class RoutePattern {
  private readonly method: string | undefined;
  private readonly expression: RegExp;
  private readonly segments: readonly string[];

  constructor(readonly text: string) {
    const [, method, name = ''] = SYNTAX.exec(text) ?? [];
    const source = name
      .replace(/(?<=.)\/$/, '')
      .replace(/[.+?^${}()|[\]\\]/g, '\\$&')
      .replace(/(?<=\/):\w+/g, '[^/]+')
      .replace(/\/\*+$/, '(?:/*)?')
      .replace(/\*+/g, '.*');
    this.method = method?.toUpperCase();
    this.segments = name.toLowerCase().split('/');
    this.expression = new RegExp(`^${source}$`, 'is');
  }

  matches(method: string, names: readonly string[]): boolean {
    // Servers answer HEAD with the GET handler, so a rule for one must hold for both.
    const verb = method === 'HEAD' && this.method === 'GET' ? 'GET' : method;
    return (this.method ?? verb) === verb && names.some((name) => this.expression.test(name));
  }

  get coversReads(): boolean {
    return (this.method ?? 'GET') === 'GET';
  }

  /** Whether it matches every path under `prefix`, which ends in a slash. */
  coversAllUnder(prefix: string): boolean {
    return this.expression.test(`${prefix}\0`) && this.expression.test(`${prefix}\0/\0`);
  }

  /** Whether it matches any path under `prefix`, which ends in a slash. */
  mayMatchUnder(prefix: string): boolean {
    const wanted = prefix.toLowerCase().split('/').slice(0, -1);
    for (const [index, part] of wanted.entries()) {
      const own = this.segments[index];
      if (own?.includes('*')) return part.startsWith(own.slice(0, own.indexOf('*')));
      if (own !== part && !own?.startsWith(':')) return false;
    }
    return this.segments.length > wanted.length;
  }
}

export const routePatternSchema = z
  .string()
  .trim()
  .regex(SYNTAX, 'write an optional method and a path, such as "GET /api/blocks/*"')
  .transform((text) => new RoutePattern(text));

export const routeRuleSchema = z
  .strictObject({
    match: routePatternSchema.describe('An optional method and a path, or a JSON-RPC method.'),
    kind: z
      .enum(['read', 'write', 'deny'])
      .optional()
      .describe('What the route does. Any denial wins, and otherwise the first match.'),
    cache: z.boolean().default(false).describe('Every caller may be given the same answer.'),
    timeout: duration
      .optional()
      .describe('Its deadline, in place of the request and attempt timeouts.'),
    agree: z
      .union([z.boolean(), z.int().min(2).max(9)], {
        error: 'write true, or a number of nodes from 2 to 9',
      })
      .transform((value) => (value === true ? 2 : Number(value)))
      .optional()
      .describe('How many nodes must give the same answer to a read. `true` is 2.'),
    deterministic: z
      .boolean()
      .optional()
      .describe('Honest nodes answer it alike at one block, so its reads are spot-checked.'),
  })
  .refine((rule) => rule.kind !== undefined || hasOptions(rule), {
    path: ['kind'],
    error: 'give a kind (read, write or deny), or a timeout, agree or deterministic',
  })
  .refine((rule) => !rule.cache || rule.kind === 'read', {
    path: ['cache'],
    error: 'only a read can be cached',
  })
  .refine((rule) => !rule.agree || (rule.kind ?? 'read') === 'read', {
    path: ['agree'],
    error: 'only a read can go to several nodes',
  });

export type RouteRuleConfig = z.output<typeof routeRuleSchema>;

/** A rule that says what a route does, for an adapter to apply. */
export interface RouteRule {
  readonly match: RoutePattern;
  readonly kind: 'read' | 'write' | 'deny';
  readonly cache: boolean;
}

/** What the balancer itself applies, on any chain. */
export interface RouteOptions {
  readonly timeout?: number;
  readonly agree?: number;
  readonly deterministic?: boolean;
  /** The pattern of the first rule that set any, which names an application's route in events. */
  readonly pattern?: string;
}

const NO_OPTIONS: RouteOptions = {};

function hasOptions({ timeout, agree, deterministic }: RouteOptions): boolean {
  return (timeout ?? agree ?? deterministic) !== undefined;
}

export function kindRules(rules: readonly RouteRuleConfig[]): RouteRule[] {
  return rules.flatMap(({ match, kind, cache }) => (kind ? { match, kind, cache } : []));
}

/** Each option comes from the first matching rule that sets it. */
export function optionsFor(rules: readonly RouteRuleConfig[], call: Call): RouteOptions {
  let options = NO_OPTIONS;
  for (const rule of rules) {
    if (!hasOptions(rule) || !rule.match.matches(call.request.method, call.names)) continue;
    options = {
      timeout: options.timeout ?? rule.timeout,
      agree: options.agree ?? rule.agree,
      deterministic: options.deterministic ?? rule.deterministic,
      pattern: options.pattern ?? rule.match.text,
    };
  }
  return options;
}

/** The rule that decides a request: any denial, else the first that matches. */
export function findRule(
  rules: readonly RouteRule[],
  method: string,
  names: readonly string[],
): RouteRule | undefined {
  let found: RouteRule | undefined;
  for (const rule of rules) {
    if (!rule.match.matches(method, names)) continue;
    if (rule.kind === 'deny') return rule;
    found ??= rule;
  }
  return found;
}
