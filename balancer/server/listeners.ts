import { isDeepStrictEqual } from 'node:util';
import type { Config, TlsConfig } from '../../src/config/schema.js';
import type { Address } from '../../src/config/values.js';
import { UserError } from '../../src/errors.js';
import { Listener, readTls, type Handlers } from './listener.js';
import type { Prepared } from './prepared.js';

const PORTS = ['listen', 'admin', 'agents'] as const;
type Port = (typeof PORTS)[number];

/** The bound URLs. The agent listener stays closed without a token. */
export type ListenerUrls = Record<'listen' | 'admin', string> & { agents: string | undefined };

function settingsOf(config: Config, port: Port): { listen: Address; tls?: TlsConfig } {
  return port === 'listen' ? config : config[port];
}

function hasAgentToken({ agents, pools }: Config): boolean {
  const nodes = Object.values(pools).flatMap((pool) => pool.nodes);
  return agents.token !== undefined || nodes.some((node) => node.agentToken !== undefined);
}

/** Throws when `next` differs from `running` in a way that only a restart can apply. */
export function checkReloadable(running: Config, next: Config): void {
  const fixed = (config: Config): Record<string, unknown> => ({
    dataDir: config.dataDir,
    cluster: config.cluster,
    'limits.headers': config.limits.headers,
    ...Object.fromEntries(
      PORTS.map((port) => {
        const { listen, tls } = settingsOf(config, port);
        const key = `the address of ${port}, or whether it uses TLS or client certificates`;
        return [key, [listen, tls !== undefined, tls?.clientCa !== undefined]];
      }),
    ),
  });
  const before = fixed(running);
  for (const [key, value] of Object.entries(fixed(next))) {
    if (!isDeepStrictEqual(before[key], value)) throw new UserError(`restart to change ${key}`);
  }
}

/** Throws when a certificate or key cannot be used. */
export function checkCertificates(config: Config): void {
  for (const port of PORTS) {
    const { tls } = settingsOf(config, port);
    if (tls) readTls(tls);
  }
}

/** The client, admin and agent ports. */
export class Listeners {
  private readonly open: Partial<Record<Port, Listener>> = {};

  constructor(private readonly handlers: Record<Port, Handlers>) {}

  get urls(): ListenerUrls {
    const { listen, admin, agents } = this.open;
    return { listen: listen?.url ?? '', admin: admin?.url ?? '', agents: agents?.url };
  }

  /** Binds the ports that are not open yet, and reads the others' certificates afresh. */
  async prepare(config: Config): Promise<Prepared> {
    const commits: (() => void)[] = [];
    const bound: Listener[] = [];
    const discard = (): void => bound.forEach((listener) => listener.close());
    try {
      for (const port of PORTS) {
        const running = this.open[port];
        if (port === 'agents' && !hasAgentToken(config)) {
          commits.push(() => {
            running?.close();
            delete this.open.agents;
          });
          continue;
        }
        const { listen, tls } = settingsOf(config, port);
        const files = tls && readTls(tls);
        const listener =
          running ?? (await Listener.bind(listen, files, config.limits, this.handlers[port]));
        if (!running) bound.push(listener);
        commits.push(() => (this.open[port] = listener).configure(files, config.limits));
      }
    } catch (error) {
      discard();
      throw error;
    }
    return { commit: () => commits.forEach((commit) => commit()), discard };
  }

  turnClientsAway(): void {
    this.open.listen?.stopListening();
  }

  close(): void {
    for (const port of PORTS) this.open[port]?.close();
  }
}
