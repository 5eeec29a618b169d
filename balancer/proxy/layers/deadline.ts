import { refusals } from '../../../src/chains/refusal.js';
import type { Clock, Timer } from '../../../src/clock.js';
import type { PoolConfig } from '../../../src/config/pool-schema.js';
import { optionsFor } from '../../../src/config/route-rules.js';
import type { Call } from '../../../src/chains/call.js';
import type { Classified } from '../request.js';
import type { Service } from '../service.js';

/** Longer than socket.io's ping interval and timeout together. */
export const LONG_POLL_MS = 90_000;

/** Gives each request, or each batch as a whole, one deadline for everything that it waits for. */
export function deadline<Out>(
  fleet: { readonly config: PoolConfig; readonly clock: Clock },
  next: Service<Classified, Out>,
): Service<Classified, Out> {
  const allowed = (call: Call): number => {
    const { routes, timeouts } = fleet.config;
    return optionsFor(routes, call).timeout ?? (call.longPoll ? LONG_POLL_MS : timeouts.request);
  };

  return (request, respond) => {
    // A cached answer comes at once, and needs no timer.
    const state = { isDone: false, timer: undefined as Timer | undefined };
    const abort = next(request, (result) => {
      state.isDone = true;
      state.timer?.cancel();
      respond(result);
    });
    if (state.isDone || !abort) return undefined;
    const { work } = request;
    const ms =
      work.kind === 'batch'
        ? work.calls.reduce((longest, call) => Math.max(longest, allowed(call)), 0)
        : allowed(work);
    state.timer = fleet.clock.after(ms, () => abort(refusals.timedOut));
    return abort;
  };
}
