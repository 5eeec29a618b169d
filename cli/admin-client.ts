import { readFileSync } from 'node:fs';
import type { Command } from 'commander';
import { Agent, request } from 'undici';
import type { NodeStatus, Status } from '../balancer/admin/status.js';
import { field } from '../src/chains/answer.js';
import { loadConfig, type LoadedConfig } from '../src/config/load-config.js';
import { messageOf, UserError } from '../src/errors.js';

export interface AdminOptions {
  readonly admin?: string;
  readonly config?: string;
  readonly ca?: string;
  readonly cert?: string;
  readonly key?: string;
  readonly json?: boolean;
}

const TIMEOUT_MS = 10_000;

/** A command that talks to a running balancer. */
export function adminCommand(program: Command, name: string): Command {
  return program
    .command(name)
    .option(
      '--admin <url>',
      'the admin listener (default: as in chainvane.yaml, or 127.0.0.1:8081)',
    )
    .option('-c, --config <file>', "take the address and token from the balancer's config")
    .option('--ca <file>', "the authority that signed the listener's certificate")
    .option('--cert <file>', 'a client certificate')
    .option('--key <file>', "the client certificate's key")
    .option('--json', 'print JSON')
    .addHelpText('after', '\nThe admin token is read from CHAINVANE_ADMIN_TOKEN.');
}

/** Like `serve`, it reads chainvane.yaml unasked. That may be absent, or be what is broken. */
function adminConfig({ admin, config }: AdminOptions): LoadedConfig['admin'] | undefined {
  if (config !== undefined) return loadConfig(config).admin;
  try {
    return admin === undefined ? loadConfig('chainvane.yaml').admin : undefined;
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

export class AdminClient {
  private readonly url: string;
  private readonly token: string | undefined;
  private readonly dispatcher: Agent;

  constructor(private readonly options: AdminOptions) {
    const admin = adminConfig(options);
    const { host, port } = admin?.listen ?? { host: '127.0.0.1', port: 8081 };
    const reachable = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host;
    const authority = `${reachable.includes(':') ? `[${reachable}]` : reachable}:${port}`;
    const url = (options.admin ?? authority).replace(/\/$/, '');
    this.url = url.includes('://') ? url : `${admin?.tls ? 'https' : 'http'}://${url}`;
    this.token = process.env.CHAINVANE_ADMIN_TOKEN ?? admin?.token;
    const read = (file?: string): Buffer | undefined => (file ? readFileSync(file) : undefined);
    const connect = { ca: read(options.ca), cert: read(options.cert), key: read(options.key) };
    this.dispatcher = new Agent({ connect });
  }

  async ask(method: 'GET' | 'POST', path: string): Promise<unknown> {
    const { url, token, dispatcher } = this;
    const headers = token === undefined ? {} : { authorization: `Bearer ${token}` };
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const { status, body } = await request(url + path, { method, headers, dispatcher, signal })
      .then(async (response) => ({ status: response.statusCode, body: await response.body.json() }))
      .catch((error: unknown) => {
        throw new UserError(
          `no balancer's admin listener answers at ${url} (${messageOf(error)}). ` +
            'Start one, or name it with --admin or --config',
        );
      });
    if (status === 200) return body;
    const advice = status === 401 ? '. Set CHAINVANE_ADMIN_TOKEN' : '';
    throw new UserError(String(field(body, 'error')) + advice);
  }

  status(): Promise<Status> {
    return this.ask('GET', '/api/status') as Promise<Status>;
  }

  async node(name: string): Promise<NodeStatus | undefined> {
    const { pools } = await this.status();
    return pools.flatMap(({ nodes }) => nodes).find((node) => node.name === name);
  }

  /** Prints the result of an action. */
  report(result: unknown): void {
    console.log(this.options.json ? JSON.stringify(result) : String(field(result, 'message')));
  }
}
