import { MAIN, type Outcome, type Verdict } from '../adapter.js';
import { field, headerOf, jsonOf, type Answer } from '../answer.js';
import { isWrite } from '../call.js';
import { heightOf, NOT_FOUND, text } from './answers.js';
import type { AschCall } from './asch-call.js';
import { acceptedFromBatch, asPeerAnswer } from './transaction-batch.js';

/** Said before any handler runs. */
const NOT_SERVING =
  /^(Blockchain is (loading|syncing|busy|not ready)|(Chain|Dapp) not (ready|found))$/;
/** Said by Asch's own write routes, before anything is applied. */
const TRY_LATER = /^Error: (Block consensus in processing|block is pending)$/;
/** What 1.3 makes of a request for its height before it has one. */
const STARTING_1_3 = "TypeError: Cannot read property 'blocks' of undefined";
/** The node's own storage failed. */
const STORAGE_ERROR =
  /SQLITE_|\b(ENOSPC|EIO|EMFILE|ENOMEM)\b|database is locked|disk I\/O|Server error/;
/** Said of the request alone, so that no second node need be asked. */
const BAD_REQUEST =
  /^(Error: )?(Missing required|Expected type|Value -?\d|Invalid |String is too|Object didn't pass|API endpoint not found|SyntaxError|request entity too large)/;

/** Clients can cause a 500 at will and a dead side chain gives 200, so the body decides. */
export function judge(call: AschCall, answer: Answer): Verdict {
  if (call.kind === 'timeless') return judgeWebContent(call, answer);

  const body = jsonOf(answer);
  const outcome = outcomeOf(call, answer, body);
  if (outcome === 'node-error') return { outcome, error: text(field(body, 'error')) };
  if (isWrite(call)) return judgeWrite(call, answer, body, outcome);
  if (call.builtIn?.isHeight && outcome === 'good' && body !== undefined) {
    // A node that is starting may say `success` and give no height.
    const height = heightOf(field(body, 'height'));
    return height === undefined ? { outcome: 'refused' } : { outcome, height };
  }
  return withNodeStatus(call, answer, outcome);
}

/** Asch's errors are short, so a large answer is good if it begins as JSON does, or is a file. */
export function judgeStart(call: AschCall, start: Answer): Verdict {
  if (call.kind === 'timeless') return judgeWebContent(call, start);
  if (start.status >= 500) return { outcome: 'node-fault' };
  if (start.status >= 400) return { outcome: 'caller-fault' };
  const isJson = /^\s*[[{"]/.test(start.body.toString('latin1', 0, 64));
  return withNodeStatus(call, start, isJson || isFile(call, start) ? 'good' : 'node-fault');
}

/** The `node-status` header gives the main chain's height from before the handler ran. */
function withNodeStatus(call: AschCall, answer: Answer, outcome: Outcome): Verdict {
  const status = call.ledger === MAIN ? headerOf(answer, 'node-status') : undefined;
  if (status === undefined) return { outcome };
  const low = /"blockHeight":\s*(\d+)/.exec(status)?.[1];
  return low === undefined ? { outcome: 'refused' } : { outcome, low: Number(low) };
}

function judgeWrite(call: AschCall, answer: Answer, body: unknown, outcome: Outcome): Verdict {
  const single = text(field(body, 'transactionId'));
  const isBatch = call.sentAsBatch || call.builtIn?.partial;
  const ids =
    outcome !== 'good' ? [] : isBatch ? acceptedFromBatch(call, body) : [single ?? []].flat();
  return {
    outcome,
    claims: ids[0],
    transactions: ids.length > 0 && !call.isDryRun ? ids : undefined,
    answer: call.sentAsBatch ? asPeerAnswer(answer, body, ids[0]) : undefined,
  };
}

/** 1.3 also serves stored files. */
function isFile(call: AschCall, answer: Answer): boolean {
  return !call.builtIn && !/json|html/.test(headerOf(answer, 'content-type') ?? 'json');
}

function outcomeOf(call: AschCall, answer: Answer, body: unknown): Outcome {
  const { status } = answer;
  if (body === undefined) {
    if (status === 403) return 'refused';
    if (status >= 500) return 'node-fault';
    if (status >= 400) return 'caller-fault';
    const needsJson = status === 200 && call.request.method !== 'HEAD' && !isFile(call, answer);
    return needsJson ? 'node-fault' : 'good';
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
  // A write that the node signs may have been applied before the error, so it goes nowhere else.
  if (call.kind === 'write') return 'caller-fault';
  if (STORAGE_ERROR.test(error)) return 'node-error';
  if (call.kind === 'signed-write' || BAD_REQUEST.test(error)) return 'caller-fault';
  return NOT_FOUND.test(error) ? 'not-found' : 'node-error';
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
