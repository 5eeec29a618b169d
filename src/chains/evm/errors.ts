// What a node's error seems to mean. No list of wordings is complete, and nodes echo what the caller
// wrote, so a reading here only decides where one call goes next. It is never believed of a node.
import { codes, type RpcError } from '../jsonrpc/envelope.js';

export type ErrorCause =
  /** The call itself is wrong, or its contract failed. Every node would say the same. */
  | 'caller'
  | 'no-method'
  /** The range or the result is over one of the node's caps. */
  | 'too-much'
  | 'throttled'
  | 'pruned'
  | 'no-block'
  | 'no-transaction'
  | 'unknown';

const REVERTED = 3;
const HISTORY_PRUNED = 4444;
const THROTTLING_CODES = [429, -32007, -32017];
const QUOTED = /"[^"]*"|`[^`]*`/g;

const anyOf = (...wordings: string[]): RegExp => new RegExp(wordings.join('|'), 'i');

/** The first that matches counts. Nodes put caps and pruning under "invalid params" too. */
const WORDINGS: readonly (readonly [ErrorCause, RegExp])[] = [
  ['caller', /revert/i],
  ['no-method', anyOf('method .{0,80}(not (found|supported|allowed|enabled)|does not exist)')],
  ['throttled', anyOf('rate.?limit', 'too many requests', 'request (rate|count|limit)', 'quota')],
  [
    'pruned',
    anyOf('missing trie node', 'prun(ed|ing)', 'history has expired', 'proof window', 'no state'),
  ],
  ['pruned', anyOf('state .{0,100}(not |un)available')],
  [
    'no-block',
    anyOf(
      '(header|block|resource)( for hash| #?\\w+)? not found',
      'unknown block',
      'invalid block tag',
      'blockHash cannot be found',
      'BlockOutOfRange',
      'beyond current head',
      'not currently canonical',
    ),
  ],
  [
    'no-transaction',
    anyOf(
      'transaction .{0,80}not found',
      '^unknown transaction 0x',
      'a block containing transaction',
    ),
  ],
  [
    'too-much',
    anyOf(
      '(more than|too many|exceed\\w*|max\\w*) .{0,30}(results|logs|blocks|range)',
      'range .{0,40}(too|exceed|limit|larger|greater)',
      'limited to',
      'response (size|is too|too)',
      'query timeout',
    ),
  ],
  [
    'caller',
    anyOf(
      'insufficient (funds|balance)',
      'invalid (opcode|jump|sender|signature|chain id)',
      'InvalidFEOpcode',
      'stack (underflow|overflow)',
      'intrinsic gas',
      'nonce (is )?too (low|high)',
      'replacement .{0,20}underpriced',
      '^rlp:',
    ),
  ],
];

const BAD_PARAMS = anyOf(
  'invalid',
  'missing',
  'too many arguments',
  'unmarshal',
  'expected',
  'decode',
  'hex',
  'digits',
  'did not match',
  'too large to fit',
);

export function causeOf({ code, message }: RpcError): ErrorCause {
  if (code === REVERTED) return 'caller';
  if (code === codes.methodNotFound) return 'no-method';
  if (code === HISTORY_PRUNED) return 'pruned';
  if (THROTTLING_CODES.includes(code)) return 'throttled';
  const words = message.slice(0, 1000).replace(QUOTED, '""');
  const cause = WORDINGS.find(([, wording]) => wording.test(words))?.[0];
  return cause ?? (code === codes.invalidParams && BAD_PARAMS.test(words) ? 'caller' : 'unknown');
}

/** Anchored, because an error that quotes the caller must not pass for a success. */
const ALREADY_KNOWN = anyOf(
  '^[\\w :]{0,30}(already.?known|already imported|already in mempool|existing tx with same hash)',
  '^known transaction',
);

export const isAlreadyKnown = ({ message }: RpcError): boolean => ALREADY_KNOWN.test(message);

export const isTimeout = ({ message }: RpcError): boolean =>
  /timed? ?out|deadline exceeded/i.test(message);

export const isPoolFull = ({ message }: RpcError): boolean => /pool (is )?full/i.test(message);
