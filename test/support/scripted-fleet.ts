// A real fleet and consensus over scripted heads, on an injected clock and with no sockets.
import { setImmediate } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { Fleet } from '../../balancer/consensus/fleet.js';
import { tipAt } from '../../balancer/consensus/tip.js';
import { NodeHealth } from '../../balancer/health/node-health.js';
import { BALANCER, NO_MEMORY, Request } from '../../balancer/proxy/request.js';
import type { Result, Service } from '../../balancer/proxy/service.js';
import { Trace } from '../../balancer/proxy/trace.js';
import type { ChainAdapter, WriteRole } from '../../src/chains/adapter.js';
import { jsonAnswer } from '../../src/chains/answer.js';
import type { Call } from '../../src/chains/call.js';
import { parseConfig } from '../../src/config/load-config.js';
import type { FleetEvent } from '../../src/events.js';
import { ManualClock } from './manual-clock.js';

export const BLOCK_TIME = 1000;
/** How long a node may lack a block and still be keeping up, at that block time. */
export const BUDGET = 3000;

class ScriptedNode {
  /** From `forkAt` on, its blocks are those of `branch`. */
  branch = 'trunk';
  forkAt = Infinity;
  isDown = false;
  role: WriteRole = 'relay';
  workPerBlock = 1n;
  probes = 0;

  constructor(public height: number) {}

  idAt(height: number) {
    return `${height >= this.forkAt ? this.branch : 'trunk'}-${height}`;
  }

  fork(branch: string, forkAt: number, height: number) {
    Object.assign(this, { branch, forkAt, height });
  }
}

interface Script {
  pool?: Record<string, unknown>;
  node?: (name: string) => Record<string, unknown>;
  adapter?: Partial<ChainAdapter>;
  countsWork?: boolean;
  /** The served height that was on disk. */
  savedHeight?: number;
  before?: (nodes: ScriptedNode[]) => unknown;
}

export async function scriptedFleet(heights: number[], script: Script = {}) {
  const clock = new ManualClock();
  const names = heights.map((_, index) => String.fromCharCode(97 + index));
  const nodes = heights.map((height) => new ScriptedNode(height));
  const scripted = (name: string) => {
    const node = nodes[names.indexOf(name)]!;
    if (node.isDown) throw Object.assign(new Error(), { code: 'ECONNREFUSED' });
    return node;
  };
  const adapter = {
    finalityDepth: 10,
    identify: async () => ({ network: 'ours' }),
    async head({ name }) {
      const node = scripted(name);
      const { height, forkAt, workPerBlock } = node;
      const own = Math.max(0, height - forkAt + 1);
      const work = script.countsWork
        ? BigInt(height - own) + BigInt(own) * workPerBlock
        : undefined;
      node.probes++;
      return { height, id: node.idAt(height), parentId: node.idAt(height - 1), work };
    },
    blockId: async ({ name }, _, at) =>
      at <= scripted(name).height ? scripted(name).idAt(at) : undefined,
    writeRole: async ({ name }) => scripted(name).role,
    refuse: ({ status, code }) => jsonAnswer(status, { code }),
    ...script.adapter,
  } as ChainAdapter;
  const pool = {
    chain: 'evm',
    blockTime: `${BLOCK_TIME}ms`,
    nodes: names.map((name, index) => ({
      name,
      url: `http://127.0.0.1:${index + 1}`,
      ...script.node?.(name),
    })),
    ...script.pool,
  };
  const config = parseConfig(JSON.stringify({ pools: { main: pool } }), { file: 'test.yaml' }).pools
    .main!;
  const events: Omit<FleetEvent, 'at'>[] = [];
  const saved = {
    isDurable: true,
    servedTip: () =>
      script.savedHeight &&
      tipAt({ height: script.savedHeight, id: `trunk-${script.savedHeight}` }, 'ours'),
    saveServed: async () => {},
    saveDrained: async () => {},
    isDrained: () => false,
    flush: async () => {},
  };
  const fleet = new Fleet('main', config, {
    clock,
    saved: saved as never,
    record: (event) => void events.push(event),
    health: { node: () => new NodeHealth() },
  });
  onTestFinished(() => fleet.stop());
  script.before?.(nodes);
  fleet.prepare(config, adapter)();
  const ledger = fleet.main;

  /** Lets `ms` pass, and every probe in that time finish. */
  async function run(ms = 0) {
    for (let left = ms; ; left -= 50) {
      for (let turn = 0; turn < 8; turn++) await setImmediate();
      if (left <= 0) return;
      clock.advance(Math.min(50, left));
    }
  }
  await run(100);

  return {
    clock,
    fleet,
    ledger,
    nodes,
    saved,
    events,
    run,
    replica: (name: string) => ledger.replicas[names.indexOf(name)]!,
    standings: () => ledger.view.snapshot.map(({ standing }) => standing),
    eventKinds: () => events.map(({ kind }) => kind),
    /** Adds a block to each of `growing` in every block time. */
    async grow(growing: ScriptedNode[], blocks: number) {
      for (let block = 0; block < blocks; block++) {
        for (const node of growing) node.height++;
        await run(BLOCK_TIME);
      }
    },
    request(call: Partial<Call> = {}, from: Partial<Request> = {}) {
      const incoming = {
        client: { ...BALANCER, key: 'client' },
        memory: NO_MEMORY,
        accepts: 'whole',
        minHeight: -1,
        awaitsConfirmation: false,
      } as const;
      const trace = new Trace('request-1', clock.now());
      return Object.assign(new Request(callOf(call), ledger, {}, trace, incoming), from);
    },
  };
}

export function callOf(call: Partial<Call> = {}): Call {
  const request = { method: 'GET', url: '/thing', headers: {}, body: undefined };
  return { kind: 'read', ledger: 'main', route: 'thing', names: ['/thing'], request, ...call };
}

/** A service that keeps what it is asked, for the test to answer. */
export function heldService<In = Request, Out = Result>() {
  const asked: { request: In; respond: (result: Out) => void; abortedBy?: string }[] = [];
  const service: Service<In, Out> = (request, respond) => {
    let isDone = false;
    const once = (result: Out) => void (isDone || ((isDone = true), respond(result)));
    const entry: (typeof asked)[number] = { request, respond: once };
    asked.push(entry);
    return (reason) => {
      if (!isDone) entry.abortedBy = reason.code;
      once(reason as Out);
    };
  };
  return { service, asked };
}

/** Asks a service, and keeps every result that it gives. */
export function ask<In, Out>(service: Service<In, Out>, request: In) {
  const results: Out[] = [];
  const abort = service(request, (result) => results.push(result));
  return { results, abort };
}
