import type { ChainTime } from './chain-time.js';
import type { Holder } from './commit-index.js';
import type { ForkChoice, Voter } from './fork-choice.js';
import { hasLongLed } from './progress.js';
import type { Present, Replica } from './replica.js';
import { onSameBranch, type Tip } from './tip.js';

/** A replica, as the fork choice and the commit index see it. */
export interface Candidate extends Voter, Holder {
  readonly replica: Replica;
}

interface TrackRecord {
  /** The last served block that it was seen with. */
  held: Tip | undefined;
  /** Its tip, while no other node holds that. */
  lone: Tip | undefined;
  isOutvoted: boolean;
  discreditedUntil: number;
}

/** Long enough that a node which keeps inventing blocks never regains the lead in between. */
const DISCREDITED_FOR_BUDGETS = 10;

/** What each replica's past says of it. */
export class TrackRecords {
  private readonly records = new WeakMap<Replica, TrackRecord>();

  constructor(private readonly time: ChainTime) {}

  sawWith(replica: Replica, served: Tip): void {
    this.of(replica).held = served;
  }

  hasHeld(replica: Replica, served: Tip | undefined): boolean {
    return served !== undefined && this.of(replica).held === served;
  }

  candidate(replica: Present, served: Tip | undefined): Candidate {
    const { tip, steps, standing, node } = replica;
    const record = this.of(replica);
    if (record.lone && record.lone.ids !== tip.ids) this.discredit(record);
    const isDiscredited = this.time.now < record.discreditedUntil;
    const { network, networkAliases = [] } = node.identity;
    return {
      replica,
      tip,
      steps,
      networks: network === undefined ? [] : [network, ...networkAliases],
      wasForked: standing === 'forked',
      heldServed: this.hasHeld(replica, served),
      isOutvoted: record.isOutvoted,
      isDoubted: isDiscredited || standing === 'uncorroborated',
      isDiscredited,
      capacity: node.cores * (1 - (node.health.signals.busy ?? 0)),
    };
  }

  /** Gives each replica its standing. Blocks above `committed` have no second holder. */
  apply({ standings, winner }: ForkChoice<Candidate>, configured: number, committed: number): void {
    const { time } = this;
    for (const [candidate, standing] of standings) {
      const { replica, tip, isDiscredited } = candidate;
      const record = this.of(replica);
      if (standing === 'credible') {
        record.isOutvoted = false;
        // A forger is always first, so it leads again once another node takes up its blocks.
        const isTakenUp = record.lone !== undefined && record.lone.head.height <= committed;
        if (isTakenUp) record.discreditedUntil = -Infinity;
      } else {
        const members = winner?.members ?? [];
        record.isOutvoted ||=
          members.length > configured / 2 &&
          members.filter((other) => !onSameBranch(other.tip, tip)).length > configured / 2;
        if (record.lone) this.discredit(record);
      }
      // A node out of service corroborates nothing, so its lead says nothing against it.
      const isLone =
        standing === 'credible' &&
        committed >= 0 &&
        tip.head.height > committed &&
        replica.isInService &&
        !replica.node.config.backup;
      record.lone = isLone ? tip : undefined;
      const isDoubted = isLone && (isDiscredited || hasLongLed(candidate, committed, time));
      replica.standing = isDoubted ? 'uncorroborated' : standing;
    }
  }

  private discredit(record: TrackRecord): void {
    record.lone = undefined;
    record.discreditedUntil = this.time.now + DISCREDITED_FOR_BUDGETS * this.time.budget;
  }

  private of(replica: Replica): TrackRecord {
    let record = this.records.get(replica);
    if (!record) {
      record = { held: undefined, lone: undefined, isOutvoted: false, discreditedUntil: -Infinity };
      this.records.set(replica, record);
    }
    return record;
  }
}
