import { expect, test } from 'vitest';
import { causeOf } from '../../src/chains/evm/errors.js';
import { RpcError } from '../../src/chains/jsonrpc/envelope.js';

test.for([
  ['anvil', -32602, 'number too large to fit in target type', 'caller'],
  ['anvil', -32001, 'Resource not found', 'no-block'],
  ['Hardhat', -32000, 'Received invalid block tag 16777215. Latest block number is 6', 'no-block'],
  ['Hardhat', -32602, 'blockHash cannot be found', 'no-block'],
  ['Hardhat', -32000, 'Unable to find a block containing transaction 0x12', 'no-transaction'],
  ['Hardhat', -32602, 'data did not match any variant of untagged enum', 'caller'],
  ['Hardhat', -32004, 'Method eth_createAccessList is not supported', 'no-method'],
  ['Ganache', -32700, 'Unknown transaction 0x12', 'no-transaction'],
  ['Ganache', -32000, 'VM Exception while processing transaction: revert', 'caller'],
  ['geth', -32602, 'block range extends beyond current head block', 'no-block'],
  ['geth', -32602, 'invalid block range params', 'caller'],
  ['geth', -32003, 'response too large', 'too-much'],
] as const)('%s: %i "%s" is read as %s', ([, code, message, cause]) => {
  expect(causeOf(new RpcError(code, message))).toBe(cause);
});
