import type { IncomingMessage, ServerResponse } from 'node:http';
import { repeat, sleep, type Clock, type Timer } from '../../src/clock.js';
import type { Config } from '../../src/config/schema.js';
import type { AccessObserver } from '../proxy/incoming.js';
import type { Pool } from '../proxy/pool.js';
import { Traces } from '../proxy/trace.js';
import { Admission } from './admission.js';
import type { CreateLimiter } from './clients.js';
import type { OpenSocket, ServerContext, Work } from './context.js';
import { HttpRequest } from './http-request.js';
import type { Handlers } from './listener.js';
import { MemoryBudget } from './memory-budget.js';
import { Pacer } from '../pacer.js';
import type { Prepared } from './prepared.js';
import { Tunnel } from './tunnel.js';
import { Upgrade } from './upgrade.js';
import { WebSocketSession } from './websocket-session.js';

const TIDY_MS = 10_000;
const POLL_WHILE_CLOSING_MS = 20;
/** A static file looks like a long poll until its answer comes. */
const OPEN_ENDED_GRACE_MS = 500;

/** The client port: sockets in, plain requests out to the pools. */
export class Gateway implements ServerContext, Handlers {
  readonly traces = new Traces();
  readonly requests = new Set<Work>();
  readonly sockets = new Set<OpenSocket>();
  readonly memory: MemoryBudget;
  readonly pacer: Pacer;
  admission: Admission;
  isClosing = false;
  private readonly tidying: Timer;

  constructor(
    config: Config,
    readonly clock: Clock,
    readonly observers: readonly AccessObserver[],
    private readonly createLimiter: CreateLimiter,
  ) {
    this.admission = new Admission(config, [], createLimiter);
    this.pacer = new Pacer(clock);
    this.memory = new MemoryBudget(config.limits.memory);
    this.tidying = repeat(clock, TIDY_MS, () => this.memory.forgetIdle());
  }

  /** HTTP requests under way. */
  get inFlight(): number {
    return this.requests.size;
  }

  readonly request = (request: IncomingMessage, response: ServerResponse): void => {
    new HttpRequest(this, request, response).start();
  };

  readonly upgrade = (request: IncomingMessage, _: unknown, firstBytes: Buffer): void => {
    const upgrade = new Upgrade(this, request, firstBytes);
    const admitted = upgrade.admit();
    if (!admitted) return;
    const Kind = admitted.pool.adapter.converse ? WebSocketSession : Tunnel;
    const socket = new Kind(this, upgrade, admitted);
    this.sockets.add(socket);
    socket.start();
  };

  /** Commit after the pools, since open sockets are then held to their new rules. */
  prepare(config: Config, pools: readonly Pool[]): Prepared {
    const admission = new Admission(config, pools, this.createLimiter, this.admission);
    return {
      commit: () => {
        this.admission = admission;
        this.memory.limit = config.limits.memory;
        for (const socket of this.sockets) socket.review();
      },
      discard: () => undefined,
    };
  }

  /** Lets the work in flight finish, for up to `graceMs`. Gives how much had to be cut off. */
  async drain(graceMs: number): Promise<number> {
    const { clock } = this;
    this.tidying.cancel();
    for (const socket of this.sockets) socket.finish();
    const startedAt = clock.now();
    const all = (): Work[] => [...this.requests, ...this.sockets];
    const awaited = (): Work[] => all().filter((work) => !work.isOpenEnded);
    const isBusy = (elapsed: number): boolean =>
      elapsed < graceMs &&
      (awaited().length > 0 || (this.inFlight > 0 && elapsed < OPEN_ENDED_GRACE_MS));
    while (isBusy(clock.now() - startedAt)) await sleep(clock, POLL_WHILE_CLOSING_MS);

    const unfinished = awaited().length;
    for (const work of all()) work.abandon();
    return unfinished;
  }
}
