import { z } from 'zod';

const SYNTAX = /^(?:([a-z]+) +)?(\S+)$/i;

/**
 * An optional method and a name, such as `GET /api/chains/records/patients/:id` or `eth_get*`.
 * `:name` stands for one path segment and `*` for anything. Letter case is ignored.
 */
export class RoutePattern {
  private readonly method: string | undefined;
  private readonly expression: RegExp;

  constructor(readonly text: string) {
    const [, method, name = ''] = SYNTAX.exec(text) ?? [];
    const source = name
      .replace(/(?<=.)\/$/, '')
      .replace(/[.+?^${}()|[\]\\]/g, '\\$&')
      .replace(/(?<=\/):\w+/g, '[^/]+')
      .replace(/\/\*+$/, '(?:/*)?')
      .replace(/\*+/g, '.*');
    this.method = method?.toUpperCase();
    this.expression = new RegExp(`^${source}$`, 'is');
  }

  matches(method: string, names: readonly string[]): boolean {
    // Servers answer HEAD with the GET handler, so a rule for one must hold for both.
    const verb = method === 'HEAD' && this.method === 'GET' ? 'GET' : method;
    return (this.method ?? verb) === verb && names.some((name) => this.expression.test(name));
  }
}

export const routePatternSchema = z
  .string()
  .trim()
  .regex(SYNTAX, 'write an optional method and a path, such as "GET /api/blocks/*"')
  .transform((text) => new RoutePattern(text));

export const routeRuleSchema = z
  .strictObject({
    match: routePatternSchema,
    kind: z.enum(['read', 'write', 'deny']),
    cache: z.boolean().default(false).describe('Every caller may be given the same answer.'),
  })
  .refine((rule) => !rule.cache || rule.kind === 'read', {
    path: ['cache'],
    error: 'only a read can be cached',
  });

export type RouteRule = z.output<typeof routeRuleSchema>;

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
