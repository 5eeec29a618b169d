import type { Clock, Timer } from '../../../src/clock.js';
import type { Replica } from '../../consensus/replica.js';
import type { Request } from '../request.js';

interface QuarantineHost {
  readonly clock: Clock;
  readonly onStop: Set<() => void>;
}

/** Asks the disputed read again, of this node and another. Undefined if that is unclear. */
type Recheck = (request: Request, replica: Replica) => Promise<boolean | undefined>;

const AGREEMENTS_TO_RETURN = 3;
const FIRST_RECHECK_MS = 2000;
const LONGEST_RECHECK_MS = 300_000;
const UNSETTLED_EVENT_EVERY_MS = 60_000;

/** Sets aside the nodes that a majority contradicts, until they agree again. */
export class Quarantine {
  private readonly timers = new Map<Replica, Timer>();
  private unsettledAt = -Infinity;
  private isStopped = false;

  constructor(
    private readonly host: QuarantineHost,
    private readonly recheck: Recheck,
  ) {
    host.onStop.add(() => {
      this.isStopped = true;
      for (const timer of this.timers.values()) timer.cancel();
    });
  }

  impose(request: Request, replica: Replica, against: number): void {
    const { ledger } = request;
    const { name } = replica.node;
    if (replica.quarantine !== undefined) return;
    replica.quarantine = `gave an answer that ${against} other nodes contradict, to ${nameOf(request)}`;
    replica.strikes++;
    const message = `${name} ${replica.quarantine}, and is set aside until it agrees again`;
    ledger.record({ kind: 'disagreement', node: name, message });
    ledger.judge();
    this.watch(request.detach(), replica, 0);
  }

  unsettled(request: Request, replicas: readonly Replica[]): void {
    const { clock } = this.host;
    if (clock.now() - this.unsettledAt < UNSETTLED_EVENT_EVERY_MS) return;
    this.unsettledAt = clock.now();
    const names = replicas.map(({ node }) => node.name).join(' and ');
    const message = `${names} gave different answers at one block to ${nameOf(request)}, and no majority settles it`;
    request.ledger.record({ kind: 'disagreement', message });
  }

  /** A node that is caught again is kept out for longer. */
  private watch(request: Request, replica: Replica, agreements: number): void {
    const { ledger } = request;
    this.timers.delete(replica);
    if (this.isStopped || !ledger.replicas.includes(replica)) return;
    if (agreements === AGREEMENTS_TO_RETURN) {
      replica.quarantine = undefined;
      return ledger.judge();
    }
    const delay = Math.min(FIRST_RECHECK_MS * 4 ** (replica.strikes - 1), LONGEST_RECHECK_MS);
    const check = async (): Promise<void> => {
      const agrees = await this.recheck(request, replica);
      this.watch(request, replica, agrees === false ? 0 : agreements + Number(agrees ?? false));
    };
    this.timers.set(
      replica,
      this.host.clock.after(delay, () => void check()),
    );
  }
}

/** Events name the request and its route, and never what was read. */
function nameOf({ trace, call, options }: Request): string {
  return `request ${trace.id} on ${options.pattern ?? call.route}`;
}
