// The way of every request, from the server down to a node. A new layer is one file, and one line.
import { auth } from './layers/auth.js';
import { balance } from './layers/balance.js';
import { batch } from './layers/batch.js';
import { cache, type ResponseCache } from './layers/cache.js';
import { capabilities } from './layers/capabilities.js';
import { classify } from './layers/classify.js';
import { cluster, type SharedHeights } from './layers/cluster.js';
import { coalesce } from './layers/coalesce.js';
import { consistency } from './layers/consistency.js';
import { deadline } from './layers/deadline.js';
import { limits } from './layers/limits.js';
import { ownAnswers } from './layers/own-answers.js';
import { retryHedge } from './layers/retry-hedge.js';
import { verify } from './layers/verify.js';
import { writes } from './layers/writes.js';
import type { Fleet } from '../consensus/fleet.js';
import type { Handle } from './incoming.js';
import type { Placer } from './balance/place.js';
import type { Recorder } from './recorder.js';
import { send, type Sender } from './send.js';
import { compose } from './service.js';
import type { WriteTracker } from './writes/write-tracker.js';

export interface StackParts {
  readonly fleet: Fleet;
  readonly routing: Placer & Sender;
  readonly recorder: Recorder;
  readonly responses: ResponseCache;
  readonly tracker: WriteTracker;
  readonly shared: SharedHeights | undefined;
}

export function stack({
  fleet,
  routing,
  recorder,
  responses,
  tracker,
  shared,
}: StackParts): Handle {
  // For each attempt at a call.
  const attempts = capabilities(fleet, consistency(balance(routing, send(routing))));
  // For each call.
  const calls = compose(
    [
      auth(fleet),
      limits,
      cluster(shared),
      ownAnswers(fleet),
      cache(responses),
      coalesce,
      writes(tracker),
      verify(fleet, routing.random),
    ],
    retryHedge(routing, attempts),
  );
  // For each request, which may be a batch of calls.
  return classify(fleet, recorder, deadline(fleet, batch(fleet, recorder, calls)));
}
