import type { IncomingHttpHeaders } from 'node:http';
import type { NodeState } from '../node-state.js';

export type Fields = Readonly<Record<string, unknown>>;

export interface AschRequest {
  readonly method: string;
  readonly path: string;
  readonly query: URLSearchParams;
  readonly headers: IncomingHttpHeaders;
  readonly body: string;
}

export interface Call {
  readonly node: NodeState;
  /** The value of the route's `:parameter`, if it has one. */
  readonly parameter: string;
  readonly query: URLSearchParams;
  readonly body: Fields;
}

/** Handlers by `METHOD /path`. Each returns the fields of a successful answer. */
export type Routes = Readonly<Record<string, (call: Call) => object>>;

export interface Answer {
  readonly status: number;
  /** Text is sent as HTML, and anything else as JSON. */
  readonly body: unknown;
  /** Flat name and value pairs. */
  readonly headers?: readonly string[];
}

/** An error that the node reports in its envelope. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly status = 200,
  ) {
    super(message);
  }
}

export function refuse(message: string, status?: number): never {
  throw new Refusal(message, status);
}

export function failure(status: number, error: string, more?: Fields): Answer {
  return { status, body: { success: false, error, ...more } };
}

export function fieldsOf(value: unknown): Fields {
  return typeof value === 'object' && value !== null ? (value as Fields) : {};
}

export function requiredText(value: unknown, name: string): string {
  return typeof value === 'string' ? value : refuse(`Missing required property: ${name}`);
}

export function integer(query: URLSearchParams, name: string): number | undefined {
  const text = query.get(name);
  if (text === null) return undefined;
  return /^\d+$/.test(text) ? Number(text) : refuse('Expected type integer but found type string');
}

export function pageOf(query: URLSearchParams): { offset: number; limit: number } {
  const limit = integer(query, 'limit') ?? 20;
  if (limit > 100) refuse(`Value ${limit} is greater than maximum 100`);
  return { offset: integer(query, 'offset') ?? 0, limit };
}

export function page<Item>(items: readonly Item[], query: URLSearchParams): Item[] {
  const { offset, limit } = pageOf(query);
  return items.slice(offset, offset + limit);
}

/** Finds a request's handler. Like Express, it ignores letter case and a trailing slash. */
export function router(
  routes: Routes,
): (method: string, path: string) => ((call: Omit<Call, 'parameter'>) => object) | undefined {
  const table = Object.entries(routes).map(([route, handle]) => ({
    pattern: new RegExp(`^${route.replace(/:\w+/, '([^/]+)')}/?$`, 'i'),
    handle,
  }));
  return (method, path) => {
    const line = `${method} ${path}`;
    for (const { pattern, handle } of table) {
      const match = pattern.exec(line);
      if (match) return (call) => handle({ ...call, parameter: match[1] ?? '' });
    }
    return undefined;
  };
}

export const STORAGE_ERROR = 'Error: SQLITE_IOERR: disk I/O error';

/** Whether it reads accounts, records or transactions, as opposed to blocks and the node's state. */
export function isClientRead(method: string, path: string): boolean {
  return (
    method === 'GET' &&
    /^(\/api(\/v2)?)?\/(accounts|records|entries|reports|transactions)/i.test(path)
  );
}
