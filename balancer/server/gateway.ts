import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Call } from '../../src/chains/call.js';
import { refusals } from '../../src/chains/refusal.js';
import type { Clock } from '../../src/clock.js';
import type { Config } from '../../src/config/schema.js';
import { classifySafely } from '../proxy/ask.js';
import type { Pool } from '../proxy/pool.js';
import { Traces, type Trace } from '../proxy/trace.js';
import { BodyReader, hasBody } from './body-reader.js';
import { Clients, type CreateLimiter } from './clients.js';
import { PoolDirectory, withoutPrefix, type Mount } from './pool-directory.js';
import { Visit } from './visit.js';

/** Told of each finished request, and of each call in a batch. */
export interface AccessObserver {
  finished(trace: Trace, call: Call | undefined, address: string | undefined): void;
}

/** Admits and classifies clients' requests, and hands them to their pool. */
export class Gateway implements AccessObserver {
  readonly traces = new Traces();
  /** Requests under way, and how many of them are long polls. */
  visits = 0;
  longPolls = 0;
  isClosing = false;
  directory = new PoolDirectory([]);
  clients: Clients;
  private readonly bodies = new BodyReader();

  constructor(
    public config: Config,
    readonly clock: Clock,
    private readonly observers: readonly AccessObserver[],
    private readonly createLimiter: CreateLimiter,
  ) {
    this.clients = new Clients(config, createLimiter);
  }

  configure(config: Config, pools: readonly Pool[]): void {
    this.config = config;
    this.clients = new Clients(config, this.createLimiter, this.clients);
    this.directory = new PoolDirectory(pools);
  }

  readonly handle = (request: IncomingMessage, response: ServerResponse): void => {
    const trace = this.traces.start(this.clock.now());
    const visit = new Visit(this, request, response, trace);
    const mount = this.directory.find(request.url ?? '', request.headers.host);
    if (!mount) return visit.refuse(refusals.noPool);
    visit.pool = mount.pool;
    trace.pool = mount.pool.name;

    const visitor = this.clients.identify(request);
    if ('code' in visitor) return visit.refuse(visitor);
    visit.caller = visitor;
    trace.client = visitor.client?.config.name;

    if (!hasBody(request)) return classify(visit, mount, request, undefined);
    this.bodies.read(request, this.config.limits.body, (body) => {
      if (Buffer.isBuffer(body)) classify(visit, mount, request, body);
      else visit.refuse(body);
    });
  };

  finished(trace: Trace, call: Call | undefined, address: string | undefined): void {
    trace.ms = this.clock.now() - trace.startedAt;
    for (const observer of this.observers) observer.finished(trace, call, address);
  }
}

function classify(
  visit: Visit,
  mount: Mount,
  request: IncomingMessage,
  body: Buffer | undefined,
): void {
  const { method = 'GET', url = '', headers } = request;
  const { pool } = mount;
  const result = classifySafely(pool, { method, url: withoutPrefix(url, mount), headers, body });
  const { main } = pool.fleet;
  // Until the first probes are in, the adapter may not know which ledgers exist.
  if (result === refusals.noNode && !main.isOpen) {
    main.waiters.add({ wake: () => classify(visit, mount, request, body) });
  } else if ('code' in result) visit.refuse(result);
  else if (result.kind === 'batch') visit.routeBatch(pool, result);
  else visit.route(pool, result);
}
