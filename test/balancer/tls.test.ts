import { once } from 'node:events';
import { connect, type AddressInfo } from 'node:net';
import tls from 'node:tls';
import { Agent, request } from 'undici';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { startFleet } from '../simulator/fleet.js';
import { BALANCE, startAschPool } from '../support/asch-pool.js';
import { startBalancer } from '../support/balancer.js';
import { certificateAuthority } from '../support/certificates.js';

async function statusOver(url: string, options: tls.ConnectionOptions) {
  const dispatcher = new Agent({ connect: options as object });
  onTestFinished(() => dispatcher.destroy());
  return (await request(url, { dispatcher })).statusCode;
}

test('clients are told apart by their certificates', async () => {
  const authority = certificateAuthority();
  const ca = authority.pem;
  const { url } = await startAschPool({
    config: {
      tls: { ...authority.issue('balancer').files, clientCa: authority.file },
      clients: [{ name: 'ward', certificate: 'ward' }],
    },
  });
  expect(await statusOver(url + BALANCE, { ca, ...authority.issue('ward').pem })).toBe(200);
  expect(await statusOver(url + BALANCE, { ca, ...authority.issue('visitor').pem })).toBe(401);
  const forged = certificateAuthority().issue('ward').pem;
  await expect(statusOver(url + BALANCE, { ca, ...forged })).rejects.toThrow();
  await expect(statusOver(url + BALANCE, { ca })).rejects.toThrow();
});

test('a reload swaps the certificate', async () => {
  const [old, renewed] = [certificateAuthority(), certificateAuthority()];
  const { url, reload, settings } = await startAschPool({ config: { tls: old.issue('a').files } });
  expect(await statusOver(url + BALANCE, { ca: old.pem })).toBe(200);
  await reload({ ...settings, tls: renewed.issue('a').files });
  expect(await statusOver(url + BALANCE, { ca: renewed.pem })).toBe(200);
});

test('agents connect over TLS with a certificate', async () => {
  const authority = certificateAuthority();
  const agents = { token: 't', tls: { ...authority.issue('lb').files, clientCa: authority.file } };
  const { balancer, node } = await startAschPool({ config: { agents } });
  const agent = new WebSocket(`${balancer.urls.agents}/v1/agent`, {
    ca: authority.pem,
    ...authority.issue('agent').pem,
    headers: { authorization: 'Bearer t' },
  });
  await once(agent, 'open');
  agent.send(JSON.stringify({ type: 'hello', node: 'a', cores: 4 }));
  agent.send(
    JSON.stringify({ type: 'sample', at: Date.now(), cpu: 0.5, memory: 0.5, residual: 0.5 }),
  );
  await expect.poll(() => node('a').residual).toBe(0.5);
});

test('a node is reached over TLS only if its certificate is trusted', async () => {
  const authority = certificateAuthority();
  const { nodes } = await startFleet(1, { forging: 'manual' });
  const options = { ...authority.issue('node').pem, ca: authority.pem, requestCert: true };
  const front = tls.createServer(options, (socket) => {
    const plain = connect(Number(new URL(nodes[0]!.url).port), '127.0.0.1');
    socket
      .on('error', () => plain.destroy())
      .pipe(plain)
      .on('error', () => socket.destroy())
      .pipe(socket);
  });
  await once(front.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void front.close());
  const url = `https://127.0.0.1:${(front.address() as AddressInfo).port}`;

  const trusting = { name: 'a', url, tls: { ca: authority.file, ...authority.issue('lb').files } };
  const pool = { chain: 'asch', nodes: [trusting, { name: 'b', url }] };
  const { ask, node } = await startBalancer({ pools: { main: pool } });
  expect((await ask(BALANCE)).status).toBe(200);
  expect(node('b')).toMatchObject({ state: 'down', reason: expect.stringMatching(/CERT|VERIFY/) });
});
