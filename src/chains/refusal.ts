/** Why the balancer answers by itself. Messages never quote the request. */
export interface Refusal {
  readonly code: string;
  readonly status: number;
  readonly message: string;
  /** Seconds, for the Retry-After header. */
  readonly retryAfter?: number;
}

const refusal = (code: string, status: number, message: string, retryAfter?: number): Refusal => ({
  code,
  status,
  message,
  retryAfter,
});

export const refusals = {
  badPath: refusal('bad-path', 400, 'The path is malformed'),
  unreadable: refusal('unreadable', 400, 'The request could not be understood'),
  badMinHeight: refusal('bad-min-height', 400, 'x-chainvane-min-height must be a whole number'),
  unknownCaller: refusal('unknown-caller', 401, 'A valid API key or client certificate is needed'),
  denied: refusal('denied', 403, 'This route is denied by the balancer'),
  exposes: refusal(
    'denied',
    403,
    'This route shows the raw ledger, which holds data that is denied to you. It must be allowed by name',
  ),
  cannotConfirm: refusal(
    'cannot-confirm',
    400,
    'Writes cannot be followed on this chain, so it was not sent',
  ),
  noPool: refusal('no-pool', 404, 'No pool is served at this address'),
  noLedger: refusal('no-ledger', 404, 'No such chain is served here'),
  notKept: refusal('not-kept', 404, 'No node keeps data that old'),
  sessionGone: refusal('session-gone', 410, 'The node that held this session is gone'),
  bodyTooLarge: refusal('body-too-large', 413, 'The request body is over the size limit'),
  rateLimited: refusal('rate-limited', 429, 'Too many requests', 1),
  overBudget: refusal(
    'over-budget',
    429,
    'This client already holds its share of the memory: read the replies, or ask for less at once',
    1,
  ),
  cancelled: refusal('cancelled', 499, 'The client left before the reply'),
  nodesFailed: refusal('nodes-failed', 502, 'No node gave a usable answer'),
  answerTooLarge: refusal('answer-too-large', 502, 'The answer is too large to be part of a batch'),
  outcomeUnknown: refusal(
    'outcome-unknown',
    502,
    'The outcome of this write is unknown: the node may have received it, so it was not sent again. Look it up before you repeat it',
  ),
  writeLost: refusal('write-lost', 502, 'The write was acknowledged, but no block took it'),
  noAgreement: refusal('no-agreement', 502, 'The nodes gave different answers, with no majority'),
  tooFewToAgree: refusal(
    'no-agreement',
    503,
    'This route needs more nodes to agree than can answer now',
    1,
  ),
  noWriter: refusal(
    'no-writer',
    503,
    'The write was not sent, as no node can get it into a block',
    1,
  ),
  tooManyPending: refusal(
    'overloaded',
    503,
    'The write was not sent, as too many others are still waiting for a block',
    1,
  ),
  reorganised: refusal('reorganised', 503, 'The chain changed branch during this request', 1),
  storeLost: refusal(
    'store-lost',
    503,
    'The balancer cannot reach its shared store, so an answer could be out of date',
    1,
  ),
  noNode: refusal('no-node', 503, 'No node can take this request now', 1),
  behind: refusal('behind', 503, 'No node has reached the height that this request needs', 1),
  overloaded: refusal('overloaded', 503, 'Every node is at capacity', 1),
  timedOut: refusal('timed-out', 504, 'No node answered in time'),
  unconfirmed: refusal(
    'unconfirmed',
    504,
    'The write was taken and is still followed, but is not in a served block yet. Do not send it again',
  ),
} as const;
