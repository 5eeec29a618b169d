import type { PoolStatus } from '../../balancer/admin/status.js';
import { writersOf, type PoolConfig } from '../../src/config/pool-schema.js';
import { isLoopback, type Address } from '../../src/config/values.js';
import { formatDuration } from '../../src/duration.js';
import { list } from '../../src/prose.js';
import { forgersOf, liveCopies, type Examination } from './examination.js';
import type { Finding } from './finding.js';

/** A forger that is this far off makes its blocks visibly early or late. */
const CLOCK_TOLERANCE_MS = 1000;

/** Nodes that could not be examined, and clocks. */
export function* checkNodes({ nodes }: Examination): Generator<Finding> {
  for (const { config, failure, isOnOtherNetwork } of nodes) {
    if (failure === undefined) continue;
    yield {
      check: isOnOtherNetwork ? 'other-network' : 'down',
      nodes: [config.name],
      message: `${config.name} ${failure}.`,
      advice: isOnOtherNetwork
        ? "Take it out of the pool, or correct the pool's network."
        : 'Check that it runs, and that its url and credentials are right.',
    };
  }

  const answering = nodes.filter(({ identity }) => identity);
  const off = answering.filter(({ clockOffset }) => Math.abs(clockOffset) >= CLOCK_TOLERANCE_MS);
  const directions = new Set(off.map(({ clockOffset }) => Math.sign(clockOffset)));
  const isOurs = off.length > 1 && off.length === answering.length && directions.size === 1;
  for (const { config, clockOffset } of isOurs ? off.slice(0, 1) : off) {
    const gap = `${formatDuration(Math.abs(clockOffset))} ${clockOffset > 0 ? 'ahead of' : 'behind'}`;
    yield {
      check: 'clock',
      nodes: isOurs ? [] : [config.name],
      message: `${isOurs ? "Every node's" : `${config.name}'s`} clock is ${gap} this host's.`,
      advice: `Turn on time synchronisation (NTP) on ${isOurs ? 'this' : 'its'} host.`,
    };
  }
}

/** Settings that, on the fleet as it was seen, would lose writes or keep one copy of them. */
export function* checkConfig(pool: PoolConfig, seen: Examination): Generator<Finding> {
  for (const ledger of seen.ledgers) {
    const writers = writersOf(pool, ledger.name) ?? [];
    const forgers = forgersOf(ledger).map(({ node }) => node);
    const deadEnds = liveCopies(ledger)
      .filter(({ node, role }) => role === 'dead-end' && writers.includes(node))
      .map(({ node }) => node);
    if (deadEnds.length === 0 || forgers.length === 0) continue;
    yield {
      check: 'loses-writes',
      ledger: ledger.name,
      nodes: deadEnds,
      message: `writers names ${list(deadEnds)}, from where a write to ${ledger.name} never reaches a block. It is forged by ${list(forgers)}.`,
      advice: 'Delete writers. The balancer then finds the forger, and follows a promotion.',
    };
  }

  for (const { config, twinOf } of seen.nodes) {
    if (twinOf === undefined) continue;
    yield {
      check: 'loses-writes',
      nodes: [twinOf, config.name],
      message: `${twinOf} and ${config.name} have the same url, so one copy of a block counts as two.`,
      advice: `Correct or delete ${config.name}.`,
    };
  }

  if (!seen.followsWrites) {
    yield {
      check: 'unfollowed-writes',
      nodes: [],
      message: 'Nothing says how to look a write up, so one that is lost would not be noticed.',
      advice: pool.chain === 'rest' ? 'Set probes.transaction.' : 'Give the adapter `writes`.',
    };
  }

  if (seen.nodes.length === 1) {
    yield {
      check: 'single-copy',
      nodes: [],
      message: 'The pool has one node, so a write counts as confirmed with no second copy.',
      advice: 'Add a node.',
    };
  }
}

/** `running` is the pool as its balancer sees it, when one runs. */
export function* checkAgents(
  seen: Examination,
  listen: Address,
  running: PoolStatus | undefined,
): Generator<Finding> {
  const silent = running?.nodes.filter(({ residual }) => residual === null).map(({ name }) => name);
  const cutOff = seen.nodes
    .map(({ config }) => config)
    .filter(({ name, backup }) => !backup && (silent?.includes(name) ?? true))
    .map(({ name, url }) => ({ name, host: new URL(url).hostname.replace(/[[\]]/g, '') }));
  const remote = cutOff.filter(({ host }) => !isLoopback(host)).map(({ name }) => name);
  if (isLoopback(listen.host) && remote.length > 0) {
    yield {
      check: 'agents',
      nodes: remote,
      message: `agents.listen is on loopback, so no agent can report from ${list(remote)}.`,
      advice:
        'Set it to an address that those hosts can reach, with agents.tls off a private network.',
    };
  }
  if (running && cutOff.length > 0) {
    const names = cutOff.map(({ name }) => name);
    yield {
      check: 'agents',
      nodes: names,
      message: `No agent reports for ${list(names)}, so routing cannot see the load there.`,
      advice: `Beside each node, run: chainvane agent --balancer ws://BALANCER:${listen.port} --node NAME`,
    };
  }
}
