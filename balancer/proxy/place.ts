import { isWrite } from '../../src/chains/call.js';
import { refusals, type Refusal } from '../../src/chains/refusal.js';
import type { Ledger } from '../consensus/ledger.js';
import { isPresent, type Replica } from '../consensus/replica.js';
import type { CallDemand } from './call-demand.js';
import { choose, triesOn } from './choose.js';
import type { WaitReason } from './patience.js';
import type { Pool } from './pool.js';

/** Where a call goes next: to a node, into a wait, or nowhere, as no node is left to try. */
export type Placement = Replica | WaitReason | 'exhausted' | Refusal;

/** Places a call: with the node that owns or knows its subject, else with the cheapest. */
export function place(pool: Pool, ledger: Ledger, demand: CallDemand, now: number): Placement {
  const { call, tried } = demand;
  const { usable } = ledger;
  demand.refresh();
  if (call.session !== undefined) {
    // A session outlives a drain, since no other node could take it over.
    const owner = pool.claimant(ledger, call.session);
    const isGone = !owner || !isPresent(owner) || triesOn(owner, tried) > 1;
    return isGone ? refusals.sessionGone : owner;
  }
  if (call.about !== undefined && !tried) {
    const knower = pool.claimant(ledger, call.about);
    const canServe = knower && usable.includes(knower);
    const choice = canServe ? choose([knower], demand, pool.policy, now, 0) : undefined;
    if (choice) return choice === 'full' ? 'room' : choice;
  }

  const start = Math.floor(pool.random() * usable.length);
  const choice = choose(usable, demand, pool.policy, now, start);
  if (choice === 'full') return 'room';
  if (choice) return choice;

  const { history } = call;
  if (history && ledger.replicas.every((other) => !other.keeps(history.kind, history.from, now))) {
    return tried ? 'exhausted' : refusals.notKept;
  }
  const takers = isWrite(call)
    ? usable.filter(({ node }) => demand.writers?.includes(node.name) ?? true)
    : usable;
  return takers.length > 0 && takers.every((replica) => triesOn(replica, tried) > 1)
    ? 'exhausted'
    : 'height';
}

/** Whether sending now would pile onto the first node to see a block, just before others get it. */
export function wouldStampede(ledger: Ledger, { node }: Replica, now: number): boolean {
  return (
    !ledger.isWidelyHeld &&
    node.load.inFlight >= node.cores &&
    now - ledger.served.movedAt < ledger.grace
  );
}
