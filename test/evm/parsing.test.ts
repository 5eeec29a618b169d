import fc from 'fast-check';
import { keccak256, serializeTransaction } from 'viem';
import { expect, test } from 'vitest';
import { bytesOf, itemsOf, membersOf, viewOf } from '../../src/chains/evm/json-text.js';
import { addressTo, replyOf } from '../../src/chains/evm/rpc-answer.js';
import { parseRequests } from '../../src/chains/evm/rpc-request.js';
import { transactionHash } from '../../src/chains/evm/transaction-hash.js';

const SEEDED = { seed: 7, numRuns: 300 };
const json = fc.jsonValue({ stringUnit: fc.constantFrom(...'"\\{}[],: aé😀\n') });
const indent = fc.constantFrom('', '\t', ' \r');
const write = (value: unknown, space: string) =>
  viewOf(Buffer.from(JSON.stringify(value, undefined, space)));
const read = (text: string) => JSON.parse(bytesOf(text).toString());
const answerOf = (text: string) => ({ status: 200, headers: [], body: bytesOf(text) });

test('arrays and objects split as JSON.parse reads them', () => {
  fc.assert(
    fc.property(fc.array(json), fc.dictionary(fc.string(), json), indent, (list, object, space) => {
      const [listText, objectText] = [write(list, space), write(object, space)];
      expect(itemsOf(listText)!.map(read)).toEqual(read(listText));
      const members = membersOf(objectText)!.map(({ key, text }) => [key, read(text)]);
      expect(members).toEqual(Object.entries(read(objectText)));
    }),
    SEEDED,
  );
});

test('a new id changes nothing else, and no cut-off reply passes for whole', () => {
  fc.assert(
    fc.property(json, indent, fc.nat(), (result, space, cut) => {
      const text = write({ result, id: 1, jsonrpc: '2.0' }, space);
      const readdressed = viewOf(addressTo('"new"', answerOf(text)).body);
      expect(read(readdressed)).toEqual({ ...read(text), id: 'new' });
      expect(replyOf(answerOf(text.slice(0, cut % text.length)))).toBeUndefined();
    }),
    SEEDED,
  );
});

test('a damaged request is refused, or read as JSON.parse reads it', () => {
  const whole = '[{"jsonrpc":"2.0","id":"a\\"","method":"eth_call","params":[{"to":"\\\\"},1e3]}]';
  const damage = fc.string({ unit: fc.constantFrom(...'"\\{}[],: 1n'), maxLength: 2 });
  fc.assert(
    fc.property(fc.nat(whole.length), fc.nat(3), damage, (at, length, inserted) => {
      const text = whole.slice(0, at) + inserted + whole.slice(at + length);
      [parseRequests(text, 10)].flat().forEach((parsed, index) => {
        if ('code' in parsed) return;
        const { method, params = [] } = [read(text)].flat()[index];
        expect([parsed.method, parsed.params.map(read)]).toEqual([method, params]);
      });
    }),
    { ...SEEDED, numRuns: 3000 },
  );
});

test('a blob transaction is hashed without its blobs', () => {
  const word = `0x01${'1'.repeat(62)}` as const;
  const signature = { r: word, s: word, yParity: 0 };
  const to = `0x${'2'.repeat(40)}` as const;
  const fields = { type: 'eip4844', chainId: 1, to, blobVersionedHashes: [word] } as const;
  const sidecars = [{ blob: `0x${'00'.repeat(131_072)}` as const, commitment: word, proof: word }];
  const bare = serializeTransaction({ ...fields, sidecars: false }, signature);
  const wrapped = serializeTransaction({ ...fields, sidecars }, signature);
  expect(wrapped.length).toBeGreaterThan(262_144);
  expect([transactionHash(wrapped), transactionHash(bare)]).toEqual(Array(2).fill(keccak256(bare)));
});
