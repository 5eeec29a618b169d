import { LRUCache } from 'lru-cache';
import { isWrite } from '../../../src/chains/call.js';
import { refusals, type Refusal } from '../../../src/chains/refusal.js';
import type { PoolConfig } from '../../../src/config/pool-schema.js';
import type { Random } from '../../../src/random.js';
import type { Ledger } from '../../consensus/ledger.js';
import { isPresent, type Replica } from '../../consensus/replica.js';
import type { Pacer } from '../../pacer.js';
import type { UpstreamNode } from '../../upstream/node.js';
import type { Requirements } from '../attempt.js';
import type { Policy } from '../policies/policy.js';
import type { Request } from '../request.js';
import { RANKS, select, writersFor, type Choice, type Search } from './select.js';
import type { ClientShare, Slots } from './slots.js';

export type WaitReason =
  /** Every node that may answer is at its cap. */
  | 'room'
  /** No node may answer. */
  | 'height'
  /** No node can get a write into a block. */
  | 'writer'
  /** Its batch has as many requests under way as it may. */
  | 'turn';

export interface Placer {
  readonly config: PoolConfig;
  readonly policy: Policy;
  readonly random: Random;
  readonly slots: Slots;
  readonly pacer: Pacer;
  readonly claims: Claims;
}

/** Writes, and clients that another crowds out, may go this far over a node's cap. */
const RESERVE = 0.25;
/** A node this near the height that is needed is worth waiting for, after another has failed. */
const NEAR_BLOCKS = 2;
/**
 * A client with this many large transfers waiting at the pacer gets only so many slots. More
 * answers would come no sooner, and each would fill megabytes of socket buffers while it waited.
 */
const BACKLOG = { transfers: 8, slots: 24 };
const MAX_CLAIMS = 50_000;

/** Which node issued each session, and which took each write. */
export class Claims {
  private readonly nodes = new LRUCache<string, UpstreamNode>({ max: MAX_CLAIMS });

  set(key: string, node: UpstreamNode): void {
    this.nodes.set(key, node);
  }

  get({ replicas }: Ledger, key: string): Replica | undefined {
    const node = this.nodes.get(key);
    return node && replicas.find((replica) => replica.node === node);
  }
}

export function isBacklogged({ pacer }: Placer, { key, held }: ClientShare): boolean {
  return held >= BACKLOG.slots && pacer.backlogOf(key) >= BACKLOG.transfers;
}

export function searchFor(pool: Placer, needs: Requirements, now: number): Search {
  const { config, slots } = pool;
  const { call, ledger, client } = needs.request;
  const { holders } = ledger.view;
  const share = slots.shareOf(client);
  const writes = isWrite(call);
  const mayGoOver = writes || (slots.held >= config.maxInFlight && slots.isCrowdedOut(share));
  const cap = config.maxInFlight + (mayGoOver ? Math.ceil(config.maxInFlight * RESERVE) : 0);
  const mustWait = !writes && isBacklogged(pool, share);
  // Slow queries hold up all else on their node, so a heavy client leaves one node to the others.
  const cores = (): number => holders.reduce((sum, { node }) => sum + node.cores, 0);
  const isHeavy = !writes && slots.isHeavy(share, cores, now);
  const own = isHeavy ? holders.filter(({ node }) => !node.config.backup) : undefined;
  return {
    needs,
    now,
    writers: writes || call.kind === 'pending' ? takersOf(config, needs.request) : undefined,
    reserved: own && own.length > 1 ? own.at(-1) : undefined,
    maxInFlight: call.longPoll ? Infinity : mustWait ? 0 : cap,
  };
}

/** Places a call: with the node that owns or knows its subject, else with the cheapest. */
export function place(pool: Placer, search: Search): Choice | WaitReason | 'exhausted' | Refusal {
  const { policy, claims } = pool;
  const { needs } = search;
  const { call, ledger, restriction } = needs.request;
  const { usable, height } = ledger.view;
  if (call.session !== undefined) {
    // A session outlives a drain, since no other node could take it over.
    const owner = claims.get(ledger, call.session);
    const isGone = !owner || !isPresent(owner);
    if (isGone) return refusals.sessionGone;
    return needs.tried?.get(owner) === 'ruled-out' ? 'exhausted' : { replica: owner, rank: 0 };
  }
  if (call.kind === 'read' && needs.needed > height) ledger.raiseTo(needs.needed);

  if (call.about !== undefined && !needs.tried && !restriction?.only) {
    const knower = claims.get(ledger, call.about);
    const choice = knower?.isInService ? select([knower], search, policy, 0) : undefined;
    if (choice === 'full') return 'room';
    if (choice && choice.rank <= RANKS.ahead) return choice;
  }
  const replicas = restriction?.only ? [restriction.only] : usable;
  const choice = select(replicas, search, policy, Math.floor(pool.random() * replicas.length));
  if (choice === 'full') return 'room';
  if (choice && choice.rank < RANKS.backup) return choice;

  if (!restriction?.isBackground) ledger.pollers.wakeBackups();
  if (choice?.rank === RANKS.unable) return keepsMost(replicas, search, policy) ?? choice;
  if (choice) return choice;
  if (!isWorthWaiting(search)) return 'exhausted';
  return isWrite(call) ? 'writer' : 'height';
}

/** When no node is believed to keep enough history, the one that keeps most is asked. */
function keepsMost(
  replicas: readonly Replica[],
  search: Search,
  policy: Policy,
): Choice | undefined {
  const kind = search.needs.request.call.history?.kind;
  if (kind === undefined) return undefined;
  const oldest = ({ node, height }: Replica): number =>
    node.capabilities.history(kind, height)?.lacksBelow ?? 0;
  for (const replica of replicas.toSorted((a, b) => oldest(a) - oldest(b))) {
    const choice = select([replica], search, policy, 0);
    if (typeof choice === 'object') return choice;
  }
  return undefined;
}

/** Any node may yet come, but once one has failed the call, only one that is nearly there counts. */
function isWorthWaiting({ needs, writers }: Search): boolean {
  const { tried, needed, request } = needs;
  const { call, ledger, restriction } = request;
  const hasFailed = [...(tried?.values() ?? [])].includes('ruled-out');
  if (!hasFailed && (!restriction || !ledger.isOpen)) return true;
  return ledger.replicas.some((replica) => {
    const { node, height, isInService } = replica;
    const isTaken = request.isTakenByOther(replica);
    if (isTaken || tried?.get(replica) === 'ruled-out' || !isInService) return false;
    if (call.node !== undefined && call.node !== node.name) return false;
    if (isWrite(call) && !writers?.includes(replica)) return false;
    const isBarred = node.budget.isBarred(ledger.clock.now());
    if (isBarred || !node.capabilities.allow(call, height)) return false;
    // An idle backup's height is old, and a node that dropped the connection may be back soon.
    return (
      (node.config.backup && !replica.absence) ||
      replica.absence?.state === 'unknown' ||
      tried?.has(replica) === true ||
      height >= Math.max(0, needed - NEAR_BLOCKS)
    );
  });
}

function takersOf(config: PoolConfig, { call, ledger }: Request): Replica[] {
  const writers = writersFor(config, ledger);
  return call.needsForger ? writers.filter(({ writeRole }) => writeRole === 'forger') : writers;
}

/** Why no node could take a write. */
export function noWriter(config: PoolConfig, request: Request): Refusal {
  const writers = takersOf(config, request);
  const causes = writers.map(({ node, absence, quarantine, height }) => {
    if (node.drained) return 'drained';
    if (absence) return absence.state === 'down' ? 'down' : 'starting';
    return quarantine !== undefined || height < 0 ? 'set aside' : 'behind';
  });
  const cause =
    writers.length === 0
      ? 'no node is known to forge this ledger'
      : `${writers.length === 1 ? 'the one node' : 'every node'} that takes writes is ${[...new Set(causes)].join(' or ')}`;
  return { ...refusals.noWriter, message: `${refusals.noWriter.message}: ${cause}` };
}
