import { expect, test } from 'vitest';
import { jsonRpc, refusals, type Answer, type Batch } from '../../balancer/index.js';

const { rpcPacking } = jsonRpc;
const answerOf = (text: string, status = 200) => ({ status, headers: [], body: Buffer.from(text) });
const shown = (answer?: Answer) => answer && `${answer.status} ${answer.body}`;

function classify(text: string, defaultVersion: '1.0' | '2.0' = '1.0') {
  const request = { method: 'POST', url: '/', headers: {}, body: Buffer.from(text) };
  return jsonRpc.classifyRpc(request, { maxBatch: 9, defaultVersion }, (rpc) =>
    jsonRpc.rpcCall(rpc, request, 'read', 'read'),
  ) as jsonRpc.RpcCall & Pick<Batch, 'join'> & { calls: jsonRpc.RpcCall[] };
}

test('a 1.0 call is sent, answered and refused in 1.0, and needs no id', () => {
  const call = classify('{"method":"getBlock"}');
  expect(`${call.request.body}`).toBe('{"jsonrpc":"1.0","id":1,"method":"getBlock","params":[]}');
  expect(shown(jsonRpc.resultAnswer(call.rpc, '5'))).toBe(
    '200 {"result":5,"error":null,"id":null}',
  );
  expect(shown(jsonRpc.refuseRpc(refusals.denied, call))).toBe(
    '403 {"result":null,"error":{"code":-32601,"message":"getBlock is denied by the balancer"},"id":null}',
  );
  expect(classify('{').answer).toMatchObject({ status: 500 });
  const notification = classify('{"jsonrpc":"2.0","method":"getblock"}');
  expect(shown(jsonRpc.resultAnswer(notification.rpc, '5'))).toBe('204 ');
});

test('parameters read alike by position and by name, unless a name is ambiguous', () => {
  const read = (params: string) =>
    jsonRpc.paramsOf(classify(`{"method":"a","params":${params}}`).rpc, ['hash', 'height']);
  expect(read('["x",5]')).toEqual(['"x"', '5']);
  expect(read('{"height":5,"other":1,"hash":"x"}')).toEqual(['"x"', '5']);
  expect(read('{"height":5,"height":6}')).toBeUndefined();
});

test('an error under HTTP 500 is a reply, and an answer with none is judged by its status', () => {
  const call = classify('{"method":"a","id":"é"}');
  const judge = (text: string, status: number) =>
    jsonRpc.judgeRpc(call, answerOf(text, status), ({ error }) => ({
      outcome: error?.code === -8 ? 'not-found' : 'good',
    }));
  const verdict = judge('{"result":null,"error":{"code":-8,"message":"m"},"id":1}', 500);
  expect(verdict.outcome).toBe('not-found');
  expect(shown(verdict.answer)).toBe(
    '500 {"result":null,"error":{"code":-8,"message":"m"},"id":"é"}',
  );
  const outcomes = [200, 401, 413, 503].map((status) => judge('<html>', status).outcome);
  expect(outcomes).toEqual(['node-fault', 'refused', 'node-error', 'node-fault']);
});

test.for([
  ['{"jsonrpc":"2.0","id":"a","result":[{"', 'good'],
  [' { "result" : "0x12', 'good'],
  ['{"result":null,"error":{"code":3,"data":"', 'caller-fault'],
  ['<html>{"result":[', 'node-fault'],
] as const)('a large answer that starts %s is %s', ([start, outcome]) => {
  expect(jsonRpc.judgeRpcStart(answerOf(start)).outcome).toBe(outcome);
});

test('packed calls get their own answers, whatever their ids and the order of the replies', () => {
  const { calls } = classify(
    '[{"id":7,"method":"a"},{"id":7,"method":"b"},{"id":"x","method":"c"},{"method":"d"}]',
  );
  const bodies = calls.map(({ request }) => request.body!);
  const sent = JSON.parse(`${rpcPacking.pack(calls, bodies)}`);
  expect(sent).toMatchObject(['a', 'b', 'c', 'd'].map((method, id) => ({ id, method })));
  const unpack = (text: string) => rpcPacking.unpack(calls, answerOf(text))?.map(shown);
  expect(
    unpack(
      '[{"id":2,"error":{"code":-1}},{"result":{"id":1.0},"id":1},{"id":0,"result":"é"},{"id":9}]',
    ),
  ).toEqual([
    '200 {"id":7,"result":"é"}',
    '200 {"result":{"id":1.0},"id":7}',
    '500 {"id":"x","error":{"code":-1}}',
    undefined,
  ]);
  const distinct = classify('[{"id":"x","method":"a"},{"id":7,"method":"b"}]').calls;
  const replies = answerOf('[{"id":7,"result":2},{"id":"x","result":1}]');
  expect(rpcPacking.unpack(distinct, replies)?.map(shown)).toEqual([
    '200 {"id":"x","result":1}',
    '200 {"id":7,"result":2}',
  ]);
  const tooLarge = '{"id":0,"error":{"code":-32600,"message":"batch too large"}}';
  expect([tooLarge, `[${tooLarge}]`, '[]', '[{"id":0'].map(unpack)).toEqual(
    Array(4).fill(undefined),
  );
});
