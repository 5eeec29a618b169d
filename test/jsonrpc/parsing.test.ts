import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MAX_DEPTH } from '../../src/chains/json-limits.js';
import { bytesOf, itemsOf, membersOf, viewOf } from '../../src/chains/jsonrpc/json-text.js';
import { addressTo, replyOf } from '../../src/chains/jsonrpc/reply.js';
import { parseRequests, type ParsedRequest } from '../../src/chains/jsonrpc/request.js';
import { bodyOf } from '../../src/chains/jsonrpc/rpc-call.js';
import { fuzzing } from '../support/fuzzing.js';

const OPTIONS = { maxBatch: 10, defaultVersion: '2.0' } as const;
const json = fc.jsonValue({ stringUnit: fc.constantFrom(...'"\\{}[],: aé😀\n') });
const indent = fc.constantFrom('', '\t', ' \r');
const write = (value: unknown, space: string) =>
  viewOf(Buffer.from(JSON.stringify(value, undefined, space)));
const read = (text: string) => JSON.parse(bytesOf(text).toString());
const answerOf = (text: string) => ({ status: 200, headers: [], body: bytesOf(text) });

function attempt(text: string) {
  try {
    return read(text);
  } catch {
    return undefined;
  }
}

/** One of the texts, with a few of its characters replaced. */
function damaged(...texts: string[]) {
  const unit = fc.constantFrom(...'"\\{}[],: 01.e-n\t\0\x0b\xa0', '"id":', '\\u0069', 'null');
  const edit = fc.tuple(fc.nat(200), fc.nat(3), fc.string({ unit, maxLength: 2 }));
  return fc
    .tuple(fc.constantFrom(...texts), fc.array(edit, { maxLength: 3 }))
    .map(([whole, edits]) =>
      edits.reduce((text, [place, length, inserted]) => {
        const at = place % (text.length + 1);
        return text.slice(0, at) + inserted + text.slice(at + length);
      }, whole),
    );
}

test('arrays and objects split as JSON.parse reads them', () => {
  fc.assert(
    fc.property(fc.array(json), fc.dictionary(fc.string(), json), indent, (list, object, space) => {
      const [listText, objectText] = [write(list, space), write(object, space)];
      expect(itemsOf(listText)!.map(read)).toEqual(read(listText));
      const members = membersOf(objectText)!.map(({ key, text }) => [key, read(text)]);
      expect(members).toEqual(Object.entries(read(objectText)));
    }),
    fuzzing(300),
  );
});

test('a new id changes nothing else, and no cut-off reply passes for whole', () => {
  fc.assert(
    fc.property(json, indent, fc.nat(), (result, space, cut) => {
      const text = write({ result, id: 1, jsonrpc: '2.0' }, space);
      const readdressed = viewOf(addressTo({ id: '"new"', version: '2.0' }, answerOf(text)).body);
      expect(read(readdressed)).toEqual({ ...read(text), id: 'new' });
      expect(replyOf(answerOf(text.slice(0, cut % text.length)))).toBeUndefined();
    }),
    fuzzing(300),
  );
});

test('a damaged request is a parse error exactly when JSON.parse says so, and else reads alike', () => {
  const texts = damaged(
    '[{"jsonrpc":"2.0","id":"a\\"","method":"eth_call","params":[{"to":"\\\\"},1e3]},{"method":"a"}]',
    ' {"method":"getblock","params":{"a":[-0.5,true]},"id":null}',
  );
  fc.assert(
    fc.property(texts, (text) => {
      const value = attempt(text);
      [parseRequests(bytesOf(text), OPTIONS)].flat().forEach((parsed, index) => {
        expect('error' in parsed && parsed.error.code === -32700).toBe(value === undefined);
        if ('error' in parsed) return;
        const { id, method, params } = [value].flat()[index];
        const given = parsed.namedParams ? read(parsed.namedParams) : parsed.params.map(read);
        const seen = [parsed.id && read(parsed.id), parsed.method, given];
        expect(seen).toEqual([id, method, params ?? []]);
      });
    }),
    fuzzing(3000),
  );
});

test('a damaged reply that is still JSON reads as JSON.parse reads it', () => {
  const texts = damaged(
    '{"jsonrpc":"2.0","id":1,"result":{"a":["\\\\",-1.5e3]}}',
    '{"result":null,"error":{"code":-8,"message":"a\\"b"},"id":"x"}',
  );
  fc.assert(
    fc.property(texts, (text) => {
      const [value, reply] = [attempt(text), replyOf(answerOf(text))];
      if (value === undefined) return;
      const isError = typeof value?.error?.code === 'number';
      const isResult = !value?.error && value?.id !== undefined && value.result !== undefined;
      expect(reply?.error?.code).toBe(isError ? value.error.code : undefined);
      expect(reply?.result && read(reply.result)).toEqual(isResult ? value.result : undefined);
    }),
    fuzzing(3000),
  );
});

test.for([
  ['deep', '['.repeat(8e6), /limit is 256 levels/],
  ['a wide batch', `[${'{},'.repeat(2.6e6)}{}]`, /limit is 250000/],
  ['wide inside', `{"id":1,"method":"a","params":[[${'1,'.repeat(4e6)}1]]}`, /limit is 250000/],
  ['many keys', `{${'"a":1,'.repeat(1.3e6)}"a":1}`, /limit is 250000/],
] as const)('8 MB that is %s is refused by the limit that it passes', ([, text, message]) => {
  expect(parseRequests(bytesOf(text), OPTIONS)).toMatchObject({
    error: { code: -32600, message: expect.stringMatching(message) },
  });
});

test('a request just inside the limits is read, whatever its strings hold', () => {
  const levels = MAX_DEPTH - 1;
  for (const params of ['['.repeat(levels) + ']'.repeat(levels), `["${'[,'.repeat(1e6)}"]`]) {
    const parsed = parseRequests(bytesOf(`{"method":"a","params":${params}}`), OPTIONS);
    expect(parsed).toMatchObject({ method: 'a' });
  }
});

test('a long string is valid or not as JSON.parse says, and is sent on unchanged', () => {
  const long = 'é0'.repeat(2 ** 18);
  const texts = damaged('{"jsonrpc":"2.0","id":1,"method":"a","params":["~",{"b":"~\\n"},1]}');
  fc.assert(
    fc.property(texts, (short) => {
      const text = short.replaceAll('~', long);
      const parsed = parseRequests(bytesOf(text), OPTIONS) as ParsedRequest;
      expect('error' in parsed && parsed.error.code === -32700).toBe(attempt(text) === undefined);
      if ('error' in parsed || parsed.namedParams) return;
      const sent = bodyOf(parsed, parsed.params);
      expect(sent.equals(bodyOf(parsed, `[${parsed.params.join()}]`))).toBe(true);
    }),
    fuzzing(100),
  );
});
