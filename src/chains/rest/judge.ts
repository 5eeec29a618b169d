import type { Outcome, Verdict } from '../adapter.js';
import { headerOf, jsonOf, type Answer } from '../answer.js';
import { toHeight } from '../to-height.js';
import type { RestCall } from './classify.js';
import type { RestOptions } from './options.js';
import { fits, textAt } from './read-answer.js';

const FIRST_GATEWAY_ERROR = 502;

export function judge(call: RestCall, answer: Answer, options: RestOptions): Verdict {
  const json = jsonOf(answer);
  const outcome = outcomeOf(call, answer, json !== undefined, options);
  if (outcome !== 'good' || call.kind !== 'read') return { outcome };

  if (call.fixed) return { outcome, fixedAt: call.height };
  const { probes, heightHeaders } = options;
  if (call.request.url === probes.head.path && json !== undefined) {
    const height = toHeight(textAt(json, probes.head.height));
    return height === undefined ? { outcome: 'refused' } : { outcome, height };
  }
  const header = call.tellsHeight ? heightHeaders.response : undefined;
  return { outcome, height: toHeight(header && headerOf(answer, header)) };
}

function outcomeOf(call: RestCall, answer: Answer, isJson: boolean, options: RestOptions): Outcome {
  const { status } = answer;
  if (status >= FIRST_GATEWAY_ERROR) return 'node-fault';
  if (call.kind === 'timeless') return 'good';
  if (call.kind === 'read' && fits(options.pruned, answer)) return 'pruned';
  if (call.kind === 'read' && fits(options.notFound, answer)) return 'not-found';
  const isBodiless = call.request.method === 'HEAD';
  if (status >= 500) return isJson || isBodiless ? 'caller-fault' : 'node-fault';
  if (status >= 400) return 'caller-fault';
  if (status !== 200 || isJson || isBodiless || call.kind === 'write') return 'good';
  // A client can ask for a node's web pages at will, so those are tried elsewhere without blame.
  return headerOf(answer, 'content-type')?.includes('json') ? 'node-fault' : 'refused';
}
