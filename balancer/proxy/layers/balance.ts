import { isWrite } from '../../../src/chains/call.js';
import { refusals } from '../../../src/chains/refusal.js';
import type { Present } from '../../consensus/replica.js';
import type { Attempt, AttemptResult, AttemptService, PlacedAttempt } from '../attempt.js';
import { BatchTurns } from '../balance/batch-turns.js';
import type { Abort } from '../incoming.js';
import { isPackable, Pack, PackWeights } from '../balance/packs.js';
import { place, searchFor, type Placer, type WaitReason } from '../balance/place.js';
import { rankOf, type Choice } from '../balance/select.js';
import type { Sender } from '../send.js';
import { respondNow, type Respond, type Service } from '../service.js';
import { Wait } from '../balance/wait.js';

type Balanced = Placer & Sender;

const EXHAUSTED = { miss: 'exhausted' } as const;

/** Chooses a node for each attempt, and waits within a bound while there is none. */
export function balance(
  pool: Balanced,
  send: Service<PlacedAttempt, AttemptResult>,
): AttemptService {
  const dispatcher = new Dispatcher(pool, send);
  return (attempt, respond) => {
    const outcome = dispatcher.dispatch(attempt, respond, false);
    if (typeof outcome !== 'string') return outcome;
    if (attempt.isWorthAsking || attempt.needs.request.restriction?.isBackground) {
      return respondNow(respond, EXHAUSTED);
    }
    const wait = new Wait(pool, attempt, dispatcher.turnsOf(attempt), respond, (finish, hasTurn) =>
      dispatcher.dispatch(attempt, finish, hasTurn),
    );
    wait.enter(outcome);
    return (reason) => wait.abort(reason);
  };
}

class Dispatcher {
  private readonly batches = new WeakMap<object, BatchTurns>();
  private readonly weights = new PackWeights();

  constructor(
    private readonly pool: Balanced,
    private readonly send: Service<PlacedAttempt, AttemptResult>,
  ) {}

  turnsOf({ needs }: Attempt): BatchTurns | undefined {
    const { batch } = needs.request;
    if (!batch) return undefined;
    let turns = this.batches.get(batch);
    if (!turns) this.batches.set(batch, (turns = new BatchTurns()));
    return turns;
  }

  /** Sends the attempt or answers it, or else says what it must wait for. */
  dispatch(
    attempt: Attempt,
    respond: Respond<AttemptResult>,
    hasTurn: boolean,
  ): Abort | WaitReason | undefined {
    const { pool } = this;
    const { needs, isWorthAsking } = attempt;
    const { call, ledger, block } = needs.request;
    const { view } = ledger;
    needs.refresh(pool.config, pool.policy.highestOnly === true);
    // Before the first probes the served block is the saved one, which may be older than was served.
    if (block && call.pin && ledger.isOpen && needs.needed <= view.height) {
      const shared = block.in(view);
      if (!shared) return respondNow(respond, refusals.reorganised);
      needs.needed = Math.min(shared.height, Math.max(view.best, needs.needed));
    }

    const search = searchFor(pool, needs, pool.clock.now());
    const turns = this.turnsOf(attempt);
    const packing = turns && isPackable(needs) && !isWorthAsking ? pool.adapter.packing : undefined;
    const open = packing
      ? turns?.packs.find(
          (pack) =>
            pack.hasRoomFor(needs) &&
            rankOf(pack.replica, search) <= pack.rank &&
            pack.replica.node.budget.hasRoom(search.now),
        )
      : undefined;
    if (open) return open.add(this.placed(attempt, open), respond);
    if (turns?.isFull && !hasTurn && !isWorthAsking) return 'turn';

    const choice = place(pool, search);
    if (choice === 'exhausted') return respondNow(respond, EXHAUSTED);
    if (typeof choice === 'string') return choice;
    if ('code' in choice) return respondNow(respond, choice);
    if (isWorthAsking && !isWorthAsking(choice.replica)) return respondNow(respond, EXHAUSTED);

    const placed = this.placed(attempt, choice);
    if (!turns) return this.send(placed, respond);
    turns.enter();
    if (!packing) {
      return this.send(placed, (result) => {
        turns.leave();
        respond(result);
      });
    }
    const pack = new Pack(pool, packing, this.weights, placed, () => turns.leave());
    turns.opened(pack);
    return pack.add(placed, respond);
  }

  private placed(attempt: Attempt, { replica, rank }: Choice): PlacedAttempt {
    const { needs } = attempt;
    const { request, needed, setAside, cost } = needs;
    const { call, ledger, block, restriction } = request;
    const { view } = ledger;
    const { node, tip } = replica as Present;
    const served = call.pin && (block?.in(view) ?? view).served?.head;
    // Only `maxLag` or `whenBehind` lets a node under the served block be chosen.
    const pinned = served && (served.height <= tip.head.height ? served : tip.head);

    const isHedge = attempt.isWorthAsking !== undefined;
    const fleet = view.snapshot;
    const trace = { node: node.name, needed, isHedge, fleet, setAside, result: 'cancelled', ms: 0 };
    request.trace.attempts.push(trace);
    restriction?.taken.set(replica, request);
    node.budget.spend();
    if (call.kind === 'read' && !request.batch) {
      ledger.demand.add(Math.max(0, cost.ms - node.link.roundTrip), pinned !== undefined);
    }
    // Claimed before the answer, so that concurrent writes on one subject meet on one node.
    if (call.about !== undefined && isWrite(call)) this.pool.claims.set(call.about, node);
    attempt.placement = { replica, rank, epoch: view.epoch, tip, pinned, trace };
    return attempt as PlacedAttempt;
  }
}
