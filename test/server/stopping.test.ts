import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { workCall } from '../../bench/isolation/work-node.js';
import { RECORD, startAschPool } from '../support/asch-pool.js';
import { configText, startBalancer } from '../support/balancer.js';
import { runCli, scratchDir } from '../support/cli.js';
import { rawSocket } from '../support/raw-http.js';
import { startServe } from '../support/served.js';
import {
  AUDIT,
  auditLines,
  MB,
  openSocket,
  rawPost,
  startWorkNode,
  startWorkPool,
  write,
} from './work-pool.js';

const SEND = 'eth_sendRawTransaction';

test('each write that reaches a node is audited, however its client leaves', async () => {
  const { url, hold, calls, close, dir, settled } = await startWorkPool({ audit: AUDIT });
  const release = hold(SEND);
  const pipelined = await rawSocket(url);
  pipelined.socket.write([1, 2, 3].map((nonce) => rawPost(write(nonce))).join(''));
  const batched = await rawSocket(url);
  batched.socket.write(rawPost([write(4), write(5)]));
  const { socket, send } = await openSocket(url);
  send(write(6));
  await expect.poll(() => calls(SEND).length).toBeGreaterThanOrEqual(3);
  pipelined.socket.resetAndDestroy();
  batched.socket.destroy();
  socket.terminate();
  await once(socket, 'close');
  release();

  await settled();
  await close();
  const audited = auditLines(dir).filter(({ route, node }) => route === SEND && node === 'a');
  expect(audited).toHaveLength(calls(SEND).length);
});

test('SIGTERM finishes a WebSocket send and a 27 MB reply, and counts the pending writes', async () => {
  const { pools, hold, calls } = await startWorkNode();
  const { url, admin, child, exited, ready, output } = await startServe({ pools });
  await ready();
  const release = hold(SEND);
  const { send, messages, closed } = await openSocket(url);
  send(write());
  const readers = await Promise.all(
    [workCall({ bytes: 27 * MB }), [workCall({ bytes: 27 * MB })]].map(async (request) => {
      const reader = await rawSocket(url);
      reader.socket.write(rawPost(request, 'connection: close\r\n'));
      await once(reader.socket, 'data');
      reader.socket.pause();
      return reader;
    }),
  );
  await expect.poll(() => calls(SEND)).toHaveLength(1);

  child.kill('SIGTERM');
  await expect.poll(async () => (await fetch(`${admin}/readyz`)).status).toBe(503);
  release();
  for (const reader of readers) {
    reader.socket.resume();
    const reply = await reader.closed;
    expect(reply.length).toBeGreaterThan(27 * MB);
    expect(reply.slice(-30)).toContain('}');
  }
  expect(await closed).toBe(1001);
  expect(messages).toMatchObject([{ result: expect.stringMatching(/^0x/) }]);
  expect(await exited).toBe(0);
  expect(output.stderr).toMatch(/cut off: 0\. Acknowledged writes still pending.*: 1/);
});

test('a write that outlasts the stop is still audited', async () => {
  const pool = await startWorkPool({ audit: AUDIT }, { timeouts: { request: '1s' } });
  pool.hold(SEND);
  const reply = pool.post(write()).catch(() => undefined);
  await expect.poll(() => pool.calls(SEND)).toHaveLength(1);
  await pool.close();
  await reply;
  expect(auditLines(pool.dir)).toMatchObject([{ route: SEND, outcome: 'outcome-unknown' }]);
});

test('a second balancer on one dataDir is refused, and kill -9 leaves no lock', async () => {
  const { pools } = await startWorkNode();
  const { dir, file, child, exited } = await startServe({ pools });
  const second = await runCli(['serve', '--config', file]);
  expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining('another balancer') });

  child.kill('SIGKILL');
  await exited;
  const third = await startBalancer({ pools }, { dir });
  await expect(startBalancer({ pools }, { dir })).rejects.toThrow('another balancer');
  await third.close();
  await startBalancer({ pools }, { dir });
});

test('an empty state.json is reported', async () => {
  const dir = scratchDir();
  mkdirSync(join(dir, 'chainvane-data'));
  writeFileSync(join(dir, 'chainvane-data', 'state.json'), '');
  const { pools } = await startWorkNode();
  const { status } = await startBalancer({ pools }, { dir });
  expect(status().warnings.join()).toMatch(/drains/);
});

async function audit(dir: string, settings: Record<string, unknown>, ...args: string[]) {
  const file = join(dir, 'test.yaml');
  writeFileSync(file, configText(settings));
  return (await runCli(['audit', ...args, '--config', file])).stdout.split('\n').filter(Boolean);
}

const clients = ['ward', 'lab'].map((name) => ({ name, key: `${name}-key` }));

test("audit shows who read a record through its side chain's raw ledger", async () => {
  const config = { clients, audit: AUDIT };
  const { ask, close, dir, settings } = await startAschPool({ nodes: 1, config });
  await ask(`/ward-key${RECORD}`);
  await ask('/lab-key/api/dapps/records/transactions?limit=100');
  await ask('/lab-key/api/chains/records/records/patient-2');
  await ask('/lab-key/api/transactions');
  await close();
  const raw = expect.stringMatching(/ lab .* raw ledger/);
  expect(await audit(dir, settings, RECORD)).toEqual([expect.stringContaining(' ward '), raw]);
  expect(await audit(dir, settings, '/api/chains/records')).toEqual([raw]);
});

test('audit shows who wrote a transaction, and the log holds no id', async () => {
  const { ask, close, dir, settings } = await startWorkPool({ clients, audit: AUDIT });
  await ask('/ward-key', { json: write(1) });
  const { json } = await ask('/lab-key', { json: [workCall({}, 0), write(2)] });
  await close();
  const id: string = json[1].result;
  const found = await audit(dir, settings, '--transaction', id.toUpperCase());
  expect(found).toEqual([expect.stringContaining(' lab ')]);
  expect(JSON.stringify(auditLines(dir))).not.toContain(id.slice(2));
});
