import type { Clock } from '../../clock.js';
import type { LedgerCopy } from './ledger-copy.js';
import type { Ledger } from './ledger.js';

export type LedgerName = 'main' | 'records';

/** A node, as far as the making and spreading of blocks goes. */
export interface Member extends Readonly<Record<LedgerName, LedgerCopy>> {
  /** Whether it asks the forger for side blocks. 1.3 has them pushed. */
  readonly pollsSideChain: boolean;
  isRunning(ledger: LedgerName): boolean;
}

interface Settings {
  readonly name: LedgerName;
  readonly isSteady: boolean;
  readonly blockTime: number;
}

/** How far into a slot each follower polls. A real forger alone held the tip 56% of the time. */
const POLL_PHASES = [0.56, 0.8, 0.68, 0.9];

/** Who forges one ledger, and what becomes of its blocks and its pool when that node stops. */
export class Forging {
  /** Undefined when the forger runs in another process. */
  forger: Member | undefined;
  /** Since when the forger has not been running, in Unix milliseconds. */
  downSince: number | undefined;
  private readonly members: Member[] = [];
  private hasHalted = false;

  constructor(
    private readonly ledger: Ledger,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  /** The first node to join forges, unless told otherwise. */
  join(member: Member, forges = this.members.length === 0): void {
    this.members.push(member);
    if (forges) this.forger = member;
    this.spreadPolls();
  }

  /** To be called when a node may have stopped or started. */
  update(): void {
    const { forger, ledger, settings } = this;
    const isDown = forger?.isRunning(settings.name) === false;
    if (isDown === (this.downSince !== undefined)) return;
    this.downSince = isDown ? this.clock.wall() : undefined;
    if (isDown) {
      const { height } = ledger;
      ledger.transactions.drop((transaction) => transaction.height > height);
    }
    if (settings.isSteady) return;
    for (const member of this.members) member[settings.name].cutOffAt = this.downSince ?? Infinity;
    if (isDown && !ledger.isHalted) {
      ledger.halt();
      this.hasHalted = true;
    } else if (!isDown && this.hasHalted) {
      ledger.resume();
      this.hasHalted = false;
    }
  }

  /** A node that has blocks which the new forger lacks is stranded on them until it is healed. */
  promote(member: Member): void {
    const { ledger } = this;
    const { name } = this.settings;
    const height = Math.min(member[name].height, ledger.height);
    for (const { [name]: copy } of this.members) {
      const extra = Math.min(copy.height, ledger.height) - height;
      if (extra <= 0) continue;
      copy.freeze();
      copy.fork(copy.height - height, ledger.branchOf(height + 1));
    }
    ledger.rollBack(ledger.height - height);
    member[name].heal();
    member[name].losePool();
    this.forger = member;
    this.spreadPolls();
    this.update();
  }

  private spreadPolls(): void {
    const { name, isSteady, blockTime } = this.settings;
    if (isSteady || name === 'main') return;
    let followers = 0;
    for (const member of this.members) {
      const polls = member !== this.forger && member.pollsSideChain;
      const phase = polls ? (POLL_PHASES[followers++ % POLL_PHASES.length] ?? 0) : 0;
      member.records.pollDelayMs = phase * blockTime;
    }
  }
}
