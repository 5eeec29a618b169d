// A balancer on plain `http-proxy`: keep-alive, and least connections weighted by cores.
import { Agent, createServer, ServerResponse } from 'node:http';
import httpProxy from 'http-proxy';

const [port, upstreams = '[]'] = process.argv.slice(2);
const nodes = (JSON.parse(upstreams) as { url: string; cores: number }[]).map(({ url, cores }) => {
  const { hostname, port } = new URL(url);
  return { options: { target: { host: hostname, port } }, cores, open: 0 };
});

const proxy = httpProxy.createProxyServer({ agent: new Agent({ keepAlive: true, timeout: 4000 }) });
proxy.on('error', (_error, _request, response) => {
  if (response instanceof ServerResponse && !response.headersSent) response.writeHead(502);
  response.end();
});

createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
  const node = nodes.reduce((best, next) =>
    (next.open + 1) / next.cores < (best.open + 1) / best.cores ? next : best,
  );
  node.open++;
  response.on('close', () => node.open--);
  proxy.web(request, response, node.options);
})
  .on('upgrade', (request, socket, head) => proxy.ws(request, socket, head, nodes[0]?.options))
  .listen({ port: Number(port), host: '127.0.0.1', backlog: 4096 });
