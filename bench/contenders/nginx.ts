import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '../../src/free-port.js';
import { MeasuredProcess } from '../harness/measured-process.js';
import type { Contender, Site } from './contender.js';

const TEMPORARY_PATHS = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'];

const cachedLocation = (prefix: string): string => `
    location ${prefix} {
      proxy_pass http://nodes;
      proxy_cache answers;
      proxy_cache_valid 200 1s;
      proxy_cache_use_stale updating;
    }`;

// One process sees every connection, which is the best case for least_conn.
const config = (
  { upstreams }: Site,
  port: number,
  cached: readonly string[],
  directives: string,
): string => `
daemon off;
master_process off;
pid nginx.pid;
worker_rlimit_nofile 16384;
events { worker_connections 16000; }
http {
  access_log off;
  ${TEMPORARY_PATHS.map((name) => `${name}_temp_path ${name};`).join(' ')}
  proxy_cache_path cache keys_zone=answers:8m;
  keepalive_requests 1000000;
  upstream nodes {
    least_conn;
    ${upstreams.map(({ url, cores }) => `server ${new URL(url).host} weight=${cores};`).join(' ')}
    keepalive 512;
    keepalive_requests 1000000;
    keepalive_timeout 4s;
  }
  server {
    listen 127.0.0.1:${port} backlog=4096;
    proxy_http_version 1.1;
    proxy_set_header Connection "";
    ${directives}
    location / { proxy_pass http://nodes; }
    ${cached.map(cachedLocation).join('')}
  }
}`;

/** `cached` lists path prefixes whose answers are kept for a second. `directives` go into its server. */
export function nginx(cached: readonly string[] = [], directives = ''): Contender {
  return {
    name: cached.length > 0 ? 'nginx, 1 s cache' : 'nginx',
    async start(scope, site) {
      const [folder, port] = [scope.folder(), await freePort()];
      writeFileSync(join(folder, 'nginx.conf'), config(site, port, cached, directives));
      const args = ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr'];
      const process = new MeasuredProcess(scope, 'nginx', args);
      const url = `http://127.0.0.1:${port}`;
      await process.untilAnswering(url + site.healthPath);
      return { url, process };
    },
  };
}
