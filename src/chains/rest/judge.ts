import type { Outcome, Verdict } from '../adapter.js';
import { headerOf, jsonOf, type Answer } from '../answer.js';
import { toHeight } from '../to-height.js';
import type { RestCall } from './classify.js';
import type { RestOptions } from './options.js';
import { fits, textAt } from './read-answer.js';

const NOT_IMPLEMENTED = 501;
const FIRST_GATEWAY_ERROR = 502;
/** One node's access rules and limits on size are not another's. */
const NODES_OWN_STATUSES = [401, 403, 413, 414, 431];
const STARTS_AS_JSON = /^\s*[[{"]/;

export function judge(call: RestCall, answer: Answer, options: RestOptions): Verdict {
  const json = jsonOf(answer);
  const verdict = verdictOf(call, answer, json !== undefined, options);
  const { head, transaction } = options.probes;
  if (call.kind === 'write' && verdict.outcome === 'good' && transaction) {
    const id = textAt(json, transaction.sent);
    const isTaken = id !== undefined && (textAt(json, transaction.error) ?? '0') === '0';
    return isTaken ? { ...verdict, transactions: [id] } : verdict;
  }
  const isHead = call.request.url === head.path && json !== undefined;
  if (verdict.outcome !== 'good' || call.kind !== 'read' || !isHead) return verdict;
  const height = toHeight(textAt(json, head.height));
  if (height === undefined) return { outcome: 'refused' };
  // It names a block but is not fixed at it: an old block is no answer to a read of the newest.
  return { outcome: 'good', height };
}

export function judgeStart(call: RestCall, start: Answer, options: RestOptions): Verdict {
  return verdictOf(call, start, STARTS_AS_JSON.test(start.body.toString('latin1', 0, 64)), options);
}

function verdictOf(call: RestCall, answer: Answer, isJson: boolean, options: RestOptions): Verdict {
  const outcome = outcomeOf(call, answer, isJson, options);
  if (outcome === 'good') {
    if (call.kind !== 'read') return { outcome };
    if (call.fixed) return { outcome, fixedAt: call.height };
    const header = call.tellsHeight ? options.heightHeaders.response : undefined;
    return { outcome, height: toHeight(header && headerOf(answer, header)) };
  }
  const error = `${answer.status} ${answer.body.toString('latin1', 0, 200)}`;
  // A look-up by id reads the block store, and a node that has pruned it just finds nothing.
  const history = call.history?.kind ?? 'blocks';
  if (outcome === 'not-found') return { outcome, error, mayBePruned: history };
  if (outcome === 'pruned') return { outcome, error, suspects: { kind: 'history', name: history } };
  return { outcome, error };
}

function outcomeOf(call: RestCall, answer: Answer, isJson: boolean, options: RestOptions): Outcome {
  const { status } = answer;
  if (status >= FIRST_GATEWAY_ERROR) return 'node-fault';
  if (call.kind === 'timeless') return 'good';
  if (call.kind === 'read' && fits(options.pruned, answer)) return 'pruned';
  if (call.kind === 'read' && fits(options.notFound, answer)) return 'not-found';
  if (status === NOT_IMPLEMENTED) return 'unsupported';
  const isWhole = isJson || call.request.method === 'HEAD';
  if (status >= 500 && !isWhole) return 'node-fault';
  if (status >= 400) {
    const mayBeNodes = status >= 500 || NODES_OWN_STATUSES.includes(status) || call.history;
    return mayBeNodes && call.kind !== 'write' ? 'node-error' : 'caller-fault';
  }
  if (status !== 200 || isWhole || call.kind === 'write') return 'good';
  // A client can ask for a node's web pages at will, so those are tried elsewhere without blame.
  return headerOf(answer, 'content-type')?.includes('json') ? 'node-fault' : 'refused';
}
