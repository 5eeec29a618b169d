// Checks answers, and not only heads: a node may hold the right block ids and an altered record.
import type { Random } from '../../../src/random.js';
import { Jury, type Verifier } from '../verify/jury.js';
import { isRefusal, runTask, type Layer } from '../service.js';

const MOST_CHECKS_A_SECOND = 10;
/** To compare larger answers would hold up other requests. */
const MOST_CHECKED_BYTES = 2 ** 20;

/** Sends a route that requires agreement to several nodes, and spot-checks other reads. */
export function verify(fleet: Verifier, random: Random): Layer {
  return (next) => {
    const jury = new Jury(fleet, next);
    let credit = 0;
    let checkedAt = -Infinity;

    return (request, respond) => {
      const { call, options, ledger } = request;
      if (call.kind !== 'read') return next(request, respond);
      if (options.agree) return runTask(respond, (task) => jury.agree(request, task));
      if (!(options.deterministic ?? call.deterministic)) return next(request, respond);

      // The step varies, so that no regular pattern of requests escapes the checks.
      credit = Math.min(1, credit + fleet.config.spotChecks * (0.5 + random()));
      const now = credit < 1 ? -Infinity : fleet.clock.now();
      const isDue = credit === 1 && now - checkedAt >= 1000 / MOST_CHECKS_A_SECOND;
      if (!isDue || ledger.view.holders.length < 2) return next(request, respond);
      credit = 0;
      checkedAt = now;
      return next(request, (result) => {
        respond(result);
        if (isRefusal(result) || result.stream) return;
        if (result.answer.body.length <= MOST_CHECKED_BYTES) void jury.spotCheck(request, result);
      });
    };
  };
}
