import aschJs from 'asch-js';
import { expect, test } from 'vitest';
import { jsonAnswer } from '../../src/chains/answer.js';
import { MAGIC } from '../../src/simulator/asch/network.js';
import { startAdapter } from './adapter-rig.js';

const SIDE = '/api/chains/records';
const transfer = (amount = 5) => aschJs.transaction.createTransaction('Abob', amount, '', 'alice');

test.each([undefined, '', 'deadbeef', `${MAGIC}, ${MAGIC}`])(
  'the magic %s is answered as a node would',
  async (magic) => {
    const { classify } = await startAdapter({ options: { magic: MAGIC } });
    for (const path of ['/peer/transactions', '/PEER/getheight/', '/peer/blocks']) {
      const { answer } = classify('POST', path, {}, { magic });
      expect([answer!.status, JSON.parse(String(answer!.body))]).toEqual([
        500,
        {
          success: false,
          error: 'Request is made on the wrong network',
          expected: MAGIC,
          received: magic,
        },
      ]);
    }
  },
);

test('a guessed magic never reaches 1.4, and a transfer still does', async () => {
  const before = (nodes) => nodes.forEach((node) => (node.magic = 'abcd1234'));
  const { a, classify, send } = await startAdapter({ before });
  const transaction = transfer();
  const submit = (magic = MAGIC) =>
    classify('POST', '/peer/transactions', { transaction }, { magic });
  const { json, verdict } = await send(submit(), a);
  expect(json).toEqual({ success: true, transactionId: transaction.id });
  expect(verdict.transactions).toEqual([transaction.id]);
  expect((await send(submit(), a)).json).toEqual({
    success: false,
    error: 'Error: Transaction already in the pool',
  });
  expect(String(submit('abcd1234').answer!.body)).toContain('Set \\"magic\\"');
  const height = await send(classify('POST', '/peer/getHeight', {}, { magic: MAGIC }), a);
  expect(height.json.height).toBe(100);
  expect(classify('POST', '/peer/blocks', {}, { magic: MAGIC }).code).toBe('needs-magic');
  expect(a.bans).toEqual([]);
});

test('a pool of followers asks for the magic, once the chain is seen to grow without it', async () => {
  const { b, c, classify, rolesAfter } = await startAdapter();
  const submit = () =>
    classify('POST', '/peer/transactions', { transaction: transfer() }, { magic: MAGIC });
  expect(submit().needsForger).toBe(true);
  await rolesAfter(3, 'main', [b, c]);
  expect(submit().code).toBe('needs-magic');
});

test('1.3 is not told of a peer, and takes no blocks from clients', async () => {
  const { a, classify, send } = await startAdapter({ node: { version: '1.3' } });
  const headers = { magic: MAGIC, version: '1.3.6', port: '4096', os: 'linux' };
  const sent = await send(
    classify('POST', '/peer/transactions', { transaction: transfer() }, headers),
    a,
  );
  expect([sent.json.success, a.addedPeers]).toEqual([true, []]);
  expect(classify('POST', '/peer/blocks', {}, headers).kind).toBe('denied');
  expect(classify('GET', '/peer/blocks/common', undefined, headers).kind).toBe('denied');
  expect(classify('GET', '/api/dapps/balances/1/XAS')).toMatchObject({
    kind: 'read',
    ledger: 'main',
  });
});

test('a transaction that 1.5 only checks is not followed', async () => {
  const { a, classify, send } = await startAdapter({ node: { version: '1.5' } });
  const body = { transaction: transfer(), verifyOnly: true };
  const { verdict } = await send(classify('POST', '/peer/transactions', body, { magic: MAGIC }), a);
  expect([verdict.outcome, verdict.transactions]).toEqual(['good', undefined]);
});

test('each transaction of a batch is followed, and can be sent again alone', async () => {
  const { a, b, classify, send } = await startAdapter();
  const transactions = [transfer(1), transfer(2)];
  const call = classify('PUT', '/api/transactions/batch', { transactions });
  const ids = transactions.map(({ id }) => id);
  expect((await send(call, b)).verdict.transactions).toEqual(ids);
  for (const id of ids.toReversed()) {
    expect((await send(call.resend!(id), a)).verdict.transactions).toEqual([id]);
  }
});

test('routes that show transactions say whose data they hold', async () => {
  const { classify } = await startAdapter();
  const raw = [
    'transactions',
    'transactions/1',
    'transactions/unconfirmed',
    'blocks/after',
    'transfers',
  ];
  for (const path of raw) {
    const { exposes, confidential } = classify('GET', `/api/dapps/RECORDS/${path}`);
    expect(exposes).toEqual(expect.arrayContaining([`${SIDE}/`, '/api/chains/default/']));
    expect(confidential).toBe(true);
  }
  expect(classify('GET', `${SIDE}/blocks/height`)).toMatchObject({
    exposes: undefined,
    confidential: false,
  });
  expect(classify('GET', `${SIDE}/records/p`)).toMatchObject({
    exposes: undefined,
    confidential: true,
  });
});

test('versions and pools may differ in an answer, and records may not', async () => {
  const { adapter, a, b, classify, send } = await startAdapter({ chain: { forging: 'manual' } });
  const [newer] = (await startAdapter({ node: { version: '1.5' } })).nodes;
  const agree = async (path: string, other) => {
    const call = classify('GET', path);
    const [one, two] = [await send(call, a), await send(call, other)];
    return adapter.comparable!(call, one.answer) === adapter.comparable!(call, two.answer);
  };
  expect(await agree('/api/v2/accounts/A1', newer)).toBe(true);
  b.main.lag(2);
  expect(await agree('/api/blocks/get?height=50', b)).toBe(true);
  expect(await agree(`${SIDE}/records/p`, b)).toBe(true);
  b.faults = { alters: () => true };
  expect(await agree(`${SIDE}/records/p`, b)).toBe(false);

  const said = (path, body) => adapter.comparable!(classify('GET', path), jsonAnswer(200, body));
  const balance = (balance, unconfirmedBalance) =>
    said('/api/accounts/getBalance', { balance, unconfirmedBalance });
  expect([balance(1, 2) === balance(1, 3), balance(1, 2) === balance(2, 2)]).toEqual([true, false]);
  const record = (body) => said(`${SIDE}/records/p`, body);
  expect(record({ a: 1, b: 2 })).toBe(record({ b: 2, a: 1 }));
  expect(record({ confirmations: 1 })).not.toBe(record({ confirmations: 2 }));
});

test.each([
  ['GET /api/v2/accounts/A1', 500, 'Error: SQLITE_IOERR: disk I/O error', 'node-error'],
  [`GET ${SIDE}/records/p`, 200, "TypeError: Cannot read property 'x' of null", 'node-error'],
  ['GET /api/blocks', 200, 'Value 101 is greater than maximum 100', 'caller-fault'],
  [`PUT ${SIDE}/transactions/signed`, 200, 'Error: SQLITE_FULL', 'node-error'],
  [`PUT ${SIDE}/transactions/signed`, 200, 'Error: Insufficient balance', 'caller-fault'],
  [`PUT ${SIDE}/transactions/unsigned`, 200, 'Error: SQLITE_FULL', 'caller-fault'],
])('%s answered with %i "%s" is a %s', async (line, status, error, outcome) => {
  const { adapter, classify } = await startAdapter({ nodes: 1 });
  const [method, path] = line.split(' ');
  expect(adapter.judge(classify(method!, path!), jsonAnswer(status, { error }), 'a').outcome).toBe(
    outcome,
  );
});

test('a large answer is judged by its first bytes and its header', async () => {
  const { adapter, classify } = await startAdapter({ nodes: 1 });
  const judge = (start: string, ...headers: string[]) =>
    adapter.judgeStart!(classify('GET', '/api/v2/blocks'), {
      status: 200,
      headers,
      body: Buffer.from(start),
    });
  expect(judge('<html>').outcome).toBe('node-fault');
  expect(judge('{"blocks":[', 'node-status', '{"blockHeight":7}')).toEqual({
    outcome: 'good',
    low: 7,
  });
});
