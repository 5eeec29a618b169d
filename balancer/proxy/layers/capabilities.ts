import type { Capability, ChainAdapter } from '../../../src/chains/adapter.js';
import type { Replica } from '../../consensus/replica.js';
import {
  isAnswered,
  type AttemptResult,
  type AttemptService,
  type PlacedAttempt,
} from '../attempt.js';
import type { Response } from '../service.js';

/** Pruned nodes whose bounds are this near keep the same, as they were checked at other moments. */
const SAME_BOUND_BLOCKS = 64;
const BATCH_CAP: Capability = { kind: 'cap', name: 'batch' };

/**
 * Has the balancer check, with its own probes, whatever an answer suggests that a node lacks. An
 * empty answer is passed on only if the node keeps what was asked for, or no other keeps more.
 */
export function capabilities(
  fleet: { readonly adapter: ChainAdapter },
  next: AttemptService,
): AttemptService {
  const check = ({ node, tip }: Replica, capability: Capability): Promise<void> | undefined => {
    const { adapter } = fleet;
    if (!tip || !adapter.checkCapability) return undefined;
    return node.capabilities.suspect(capability, tip.head.height, () =>
      adapter.checkCapability?.(node.link, capability, tip.head),
    );
  };

  return (attempt, respond) => {
    let giveUp: ((result: AttemptResult) => void) | undefined;
    const abort = next(attempt, (result) => {
      const replica = attempt.placement?.replica;
      if (replica && 'miss' in result && result.miss === 'repack') void check(replica, BATCH_CAP);
      if (!replica || !isAnswered(result)) return respond(result);
      const { suspects, mayBePruned: kind } = result.verdict;
      if (suspects) void check(replica, suspects);
      if (kind === undefined || attempt.needs.request.call.kind !== 'read') return respond(result);

      const weigh = (): AttemptResult => weighEmpty(attempt as PlacedAttempt, result, kind);
      const isKnown = replica.node.capabilities.history(kind, replica.height) !== undefined;
      const checking = isKnown ? undefined : check(replica, { kind: 'history', name: kind });
      if (!checking) return respond(weigh());
      giveUp = (outcome) => {
        giveUp = undefined;
        if (outcome !== result) result.stream?.destroy();
        respond(outcome);
      };
      void checking.then(() => giveUp?.(weigh()));
    });
    return (reason) => (giveUp ?? abort)?.(reason);
  };
}

function weighEmpty(attempt: PlacedAttempt, response: Response, kind: string): AttemptResult {
  const { needs, placement } = attempt;
  const { call, ledger } = needs.request;
  const { replica } = placement;
  const boundOf = ({ node, height }: Replica): ReturnType<typeof node.capabilities.history> =>
    node.capabilities.history(kind, height);
  const bound = boundOf(replica);
  const from = call.history?.from;
  if (bound && bound.keepsFrom <= Math.max(1, from ?? 1)) return response;
  if (bound && from !== undefined && from < bound.lacksBelow) {
    response.stream?.destroy();
    placement.trace.result = 'pruned';
    return { miss: 'not-kept' };
  }

  // A provider is worth its fee only once this node is known to be pruned.
  const mayKeepMore = (other: Replica): boolean =>
    bound
      ? (boundOf(other)?.keepsFrom ?? -Infinity) < bound.keepsFrom - SAME_BOUND_BLOCKS
      : !other.node.isThirdParty;
  const others = ledger.view.usable.filter((it) => it !== replica && !needs.tried?.has(it));
  const isLast = !others.some(mayKeepMore);
  if (response.stream || (isLast && !needs.tried)) return response;
  for (const other of others) if (!mayKeepMore(other)) needs.mark(other, 'ruled-out');
  return { miss: 'may-be-pruned', response };
}
