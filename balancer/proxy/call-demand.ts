import { isWrite, type Call } from '../../src/chains/call.js';
import { writersOf } from '../../src/config/pool-schema.js';
import type { Ledger } from '../consensus/ledger.js';
import type { Replica } from '../consensus/replica.js';
import type { Demand } from './choose.js';
import type { RouteCost } from './policies/policy.js';
import type { Pool } from './pool.js';
import type { SetAside } from './trace.js';

/** Writes may go this far over a node's cap, so that a flood of reads cannot shut them out. */
const WRITE_RESERVE = 0.25;

/** What one call needs of a node, kept up to date as the ledger moves under it. */
export class CallDemand implements Demand {
  needed = 0;
  preferred = 0;
  tried: Replica[] | undefined;
  setAside: Map<string, SetAside> | undefined;
  /** The served height noted on arrival, less any lag that the operator allows. */
  floor: number;
  /** The call concerns a final block alone, so any node that has that block will do. */
  isSettled = false;
  /** A lower node did not find it, so only the highest can say that it does not exist. */
  wantsBest = false;
  readonly maxInFlight: number;
  readonly writers: readonly string[] | undefined;
  private epoch: number;

  constructor(
    private readonly pool: Pool,
    private readonly ledger: Ledger,
    readonly call: Call,
    readonly cost: RouteCost,
    private readonly minHeight: number,
  ) {
    const { config } = pool;
    const writes = isWrite(call);
    this.floor = Math.max(ledger.floor, minHeight);
    this.epoch = ledger.served.epoch;
    this.maxInFlight = call.longPoll
      ? Infinity
      : config.maxInFlight + (writes ? Math.ceil(config.maxInFlight * WRITE_RESERVE) : 0);
    this.writers = writes || call.kind === 'pending' ? writersOf(config, ledger.name) : undefined;
  }

  /** Must be called before each choice. */
  refresh(): void {
    const { ledger, call, pool } = this;
    const { served, best } = ledger;
    if (served.epoch !== this.epoch || this.floor < 0 || pool.config.whenBehind === 'serve') {
      this.floor = Math.max(ledger.floor, this.minHeight);
      this.epoch = served.epoch;
    }
    this.setAside = undefined;
    this.preferred = served.height - pool.config.maxLag;
    if (call.kind !== 'read') {
      // A write that sits on a stuck node is lost. Named writers are the operator's choice.
      this.needed = isWrite(call) && !this.writers ? this.floor : 0;
      return;
    }
    const named = call.height ?? -1;
    this.isSettled =
      call.fixed === true &&
      named >= 0 &&
      named <= ledger.finalHeight &&
      this.minHeight <= served.height &&
      !this.wantsBest;
    const highest = this.wantsBest || pool.policy.highestOnly ? best : Math.min(named, best);
    this.needed = this.isSettled ? named : Math.max(this.floor, highest);
    if (!this.isSettled) this.preferred = this.needed;
  }

  /** A node that is merely passed over gets another try if no other can serve. */
  passOver(replica: Replica): void {
    (this.tried ??= []).push(replica);
  }

  ruleOut(replica: Replica): void {
    (this.tried ??= []).push(replica, replica);
  }
}
