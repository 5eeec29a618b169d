// The least that a proxy on `node:http` and undici can do for a small GET: Chainvane's floor.
import { createServer } from 'node:http';
import { Pool } from 'undici';
import type { RawHandler } from '../../balancer/upstream/transfer.js';
import { tuneEngine } from '../../balancer/server/tune-engine.js';
import { answerHeaders } from '../../balancer/upstream/answer-headers.js';

const [port, upstreams = '[]'] = process.argv.slice(2);
const pools = (JSON.parse(upstreams) as { url: string }[]).map(({ url }) => new Pool(url));
let sent = 0;

tuneEngine();
createServer({ keepAliveTimeout: 60_000 }, ({ url = '/', headers }, response) => {
  const chunks: Buffer[] = [];
  const handler: RawHandler = {
    onConnect: () => undefined,
    onHeaders: (status, raw) => Boolean(response.writeHead(status, answerHeaders(raw))),
    onData: (chunk) => chunks.push(chunk) > 0,
    onComplete: () => response.end(Buffer.concat(chunks)),
    onError: () => response.destroy(),
  };
  const request = { method: 'GET', path: url, headers: { authorization: headers.authorization } };
  pools[sent++ % pools.length]?.dispatch(request, handler);
}).listen({ port: Number(port), host: '127.0.0.1' });
