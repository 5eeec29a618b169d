import { MAIN, type Outcome, type Verdict } from '../adapter.js';
import { field, headerOf, jsonOf, type Answer } from '../answer.js';
import { isWrite } from '../call.js';
import type { AschCall } from './classify.js';
import { heightOf } from './prober.js';

/** Said before any handler runs. */
const NOT_SERVING =
  /^(Blockchain is (loading|syncing|busy|not ready)|(Chain|Dapp) not (ready|found))$/;
/** Said by Asch's own write routes, before anything is applied. */
const TRY_LATER = /^Error: (Block consensus in processing|block is pending)$/;
/** What 1.3 makes of a request for its height before it has one. */
const STARTING_1_3 = "TypeError: Cannot read property 'blocks' of undefined";
/** Asch spells it "no found" too. */
const NOT_FOUND = /^((block|transaction) not? found|not found|no blocks)$/i;

/** Clients can cause a 500 at will and a dead side chain gives 200, so the body decides. */
export function judge(call: AschCall, answer: Answer): Verdict {
  if (call.kind === 'timeless') return judgeWebContent(call, answer);

  const body = jsonOf(answer);
  const outcome = outcomeOf(call, answer, body);
  if (isWrite(call)) {
    const id = field(body, 'transactionId');
    return { outcome, claims: typeof id === 'string' ? id : undefined };
  }
  if (call.builtIn?.isHeight && outcome === 'good' && body !== undefined) {
    // A node that is starting may say `success` and give no height.
    const height = heightOf(field(body, 'height'));
    return height === undefined ? { outcome: 'refused' } : { outcome, height };
  }
  if (call.ledger !== MAIN) return { outcome };

  const status = headerOf(answer, 'node-status');
  if (status === undefined) return { outcome };
  const low = /"blockHeight":\s*(\d+)/.exec(status)?.[1];
  return low === undefined ? { outcome: 'refused' } : { outcome, low: Number(low) };
}

function outcomeOf(call: AschCall, answer: Answer, body: unknown): Outcome {
  const { status } = answer;
  if (body === undefined) {
    if (status === 403) return 'refused';
    if (status >= 500) return 'node-fault';
    if (status >= 400) return 'caller-fault';
    // 1.3 also serves stored files.
    const isFile = !call.builtIn && !/json|html/.test(headerOf(answer, 'content-type') ?? 'json');
    return status === 200 && call.request.method !== 'HEAD' && !isFile ? 'node-fault' : 'good';
  }
  const error = field(body, 'error');
  if (typeof error !== 'string') {
    if (status >= 500) return 'node-fault';
    return call.kind === 'read' && isBareSuccess(body) ? 'not-found' : 'good';
  }
  if (NOT_SERVING.test(error)) return 'refused';
  if (TRY_LATER.test(error) && call.builtIn && !call.builtIn.partial) return 'refused';
  if (error === STARTING_1_3 && !isWrite(call)) return 'refused';
  if (status > 500) return 'node-fault';
  return NOT_FOUND.test(error) && !isWrite(call) ? 'not-found' : 'caller-fault';
}

/** How a side-chain handler that found nothing comes out. */
function isBareSuccess(body: unknown): boolean {
  return field(body, 'success') === true && Object.keys(body as object).length === 1;
}

function judgeWebContent(call: AschCall, answer: Answer): Verdict {
  if (answer.status > 500) return { outcome: 'node-fault' };
  if (call.route !== 'socket.io' || call.session !== undefined) return { outcome: 'good' };
  // Read from the cookie or the handshake, whose quotes are escaped in JSONP.
  const cookie = /^io=([\w-]+)/.exec(headerOf(answer, 'set-cookie') ?? '');
  const handshake = /"sid\\?":\\?"([\w-]+)/.exec(answer.body.toString('latin1'));
  return { outcome: 'good', claims: (handshake ?? cookie)?.[1] };
}
