import { request } from 'undici';
import type { ChainFeed, Head, NodeClient } from '../../src/chains/adapter.js';
import { asch } from '../../src/chains/asch/asch.js';
import type { Call } from '../../src/chains/call.js';
import type { ChainOptions } from '../../src/simulator/chain/simulated-chain.js';
import type { NodeOptions, SimulatedNode } from '../../src/simulator/simulated-node.js';
import { startFleet } from '../simulator/fleet.js';
import { ManualClock } from '../support/manual-clock.js';

async function exchange(node: SimulatedNode, path: string, init = {}) {
  const { statusCode, headers, body } = await request(node.url + path, { reset: true, ...init });
  const bytes = Buffer.from(await body.arrayBuffer());
  return { status: statusCode, headers: Object.entries(headers).flat() as string[], body: bytes };
}

export const clientOf = (node: SimulatedNode): NodeClient => ({
  name: node.name,
  get: (path, headers) => exchange(node, path, { headers }),
  post: () => Promise.reject(new Error('no probe posts')),
  openSocket: () => undefined,
});

interface Setup {
  nodes?: number;
  chain?: Partial<ChainOptions>;
  node?: NodeOptions;
  network?: string;
  options?: { magic?: string; sideChains?: string[] };
  before?: (nodes: SimulatedNode[]) => unknown;
}

/** The adapter alone before simulated nodes, with one-second blocks on a clock that the test moves. */
export async function startAdapter(setup: Setup = {}) {
  const clock = new ManualClock();
  const chainOptions = { blockTime: 1000, ...setup.chain };
  const { chain, nodes } = await startFleet(setup.nodes ?? 3, chainOptions, setup.node, clock);
  await setup.before?.(nodes);
  const [a, b, c] = nodes as [SimulatedNode, SimulatedNode, SimulatedNode];
  const feed = { holders: () => [clientOf(a)] } as unknown as ChainFeed;
  const { network, options = {} } = setup;
  const adapter = asch.create({ blockTime: 1000, routes: [], network, options, feed, clock });
  const identities = [];
  for (const node of nodes) identities.push(await adapter.identify(clientOf(node)));
  const side = identities[0]!.ledgers!.at(-1)!;

  /** One round of full probes. A node that does not answer has the role `down`. */
  async function roles(ledger = side, among = nodes) {
    const found = [];
    for (const client of among.map(clientOf)) {
      const roleIn = (name: string) =>
        adapter.head(client, name).then(
          (head: Head) => adapter.writeRole!(client, name, head),
          () => 'down',
        );
      const both = { main: await roleIn('main'), [side]: await roleIn(side) };
      found.push(both[ledger]);
    }
    return found;
  }
  return {
    ...{ adapter, chain, clock, nodes, a, b, c, identities, side, roles },
    /** Probes four times a block for this many blocks, and gives the last roles. */
    async rolesAfter(blocks: number, ledger = side, among = nodes) {
      for (let step = 0; step < 4 * blocks; step++) {
        await roles(ledger, among);
        clock.advance(250);
      }
      return roles(ledger, among);
    },
    classify: (method: string, url: string, json?: unknown, headers = {}) =>
      adapter.classify({
        method,
        url,
        headers: { 'content-type': 'application/json', ...headers },
        body: json === undefined ? undefined : Buffer.from(JSON.stringify(json)),
      }) as Call & { code?: string },
    /** Sends a call as the balancer would, and judges the answer. */
    async send(call: Call, node: SimulatedNode) {
      const { method, url, body } = call.request;
      const headers = { ...call.request.headers };
      for (const name of call.withheldHeaders ?? []) delete headers[name];
      const own = call.headers ?? [];
      for (let at = 0; at < own.length; at += 2) headers[own[at]!] = own[at + 1];
      const answer = await exchange(node, url, { method, headers, body });
      const verdict = adapter.judge(call, answer, node.name);
      return { answer, verdict, json: JSON.parse((verdict.answer ?? answer).body.toString()) };
    },
  };
}
