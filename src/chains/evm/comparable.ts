import type { Answer } from '../answer.js';
import { canonicalJson } from '../jsonrpc/canonical.js';
import { replyOf } from '../jsonrpc/reply.js';
import type { EvmCall } from './evm-call.js';

/**
 * The members of blocks, transactions, receipts and logs that consensus fixes and that every node
 * shows alike. Makes and versions add others, such as `totalDifficulty` and `blockTimestamp`.
 */
const AGREED_KEYS = new Set(
  `number hash parentHash stateRoot transactionsRoot receiptsRoot timestamp gasLimit gasUsed
   baseFeePerGas transactions blockHash blockNumber transactionHash transactionIndex from to value
   input nonce gas status cumulativeGasUsed contractAddress logs address topics data logIndex`.split(
    /\s+/,
  ),
);

/** What two honest nodes' answers at one block have in common. */
export function comparable({ method }: EvmCall, answer: Answer): string {
  const { result = '', error } = replyOf(answer) ?? {};
  // Each make words its errors in its own way.
  if (error) return 'error';
  if (method.guessed) return canonicalJson(result);
  // Some nodes give addresses with their checksum, in mixed case.
  return canonicalJson(result, method.gives && AGREED_KEYS).toLowerCase();
}
