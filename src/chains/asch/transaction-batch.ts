import { field, jsonAnswer, type Answer } from '../answer.js';
import type { ChainRequest } from '../call.js';
import { idsOf, text } from './answers.js';
import type { AschCall } from './asch-call.js';

/** A field of a request's JSON body, or undefined if there is none. */
export function bodyField({ body }: ChainRequest, name: string): unknown {
  try {
    return field(JSON.parse(body?.toString() ?? ''), name);
  } catch {
    return undefined;
  }
}

/** The request that gives one signed transaction to a node by the route that needs no magic. */
export function batchOfOne({ headers }: ChainRequest, transaction: unknown): ChainRequest {
  return {
    method: 'PUT',
    url: '/api/transactions/batch',
    headers: { ...headers, 'content-type': 'application/json' },
    body: Buffer.from(JSON.stringify({ transactions: [transaction] })),
  };
}

/** The answer lists the transactions under the keys 0, 1, 2 and so on. */
export function acceptedFromBatch(call: AschCall, body: unknown): string[] {
  const ids = idsOf(Object.values(body ?? {}));
  call.batchIds = ids;
  return ids;
}

/** A node stops at the first transaction that it already has, so each is sent again alone. */
export function resendFromBatch(call: AschCall, id: string): AschCall {
  const index = call.batchIds?.indexOf(id) ?? -1;
  const transaction = field(bodyField(call.request, 'transactions'), index);
  if (transaction === undefined) return call;
  return { ...call, request: batchOfOne(call.request, transaction), resend: undefined };
}

/** Words the answer to a batch of one as `POST /peer/transactions` would have. */
export function asPeerAnswer(answer: Answer, body: unknown, id: string | undefined): Answer {
  const error = text(field(body, 'error'));
  if (id === undefined && error === undefined) return answer;
  const said =
    id === undefined
      ? { success: false, error: error?.replace(/^(Invalid transaction body):.*/s, '$1') }
      : { success: true, transactionId: id };
  return { ...answer, body: jsonAnswer(answer.status, said).body };
}
