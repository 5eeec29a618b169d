// Installs the package outside the checkout, from `npm pack` and from a git URL, and runs it.
// Usage: node scripts/check-install.js [pack] [git]. The git install takes what is committed.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  copyFileSync,
  cpSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';

const root = join(import.meta.dirname, '..');
const scratch = mkdtempSync(join(tmpdir(), 'chainvane-install-'));
const env = {
  ...process.env,
  CHAINVANE_AGENT_TOKEN: 'install-check-token',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
};
const children = [];

function run(cwd, command, ...args) {
  const stdio = ['ignore', 'pipe', 'inherit'];
  return execFileSync(command, args, { cwd, env, stdio, encoding: 'utf8', timeout: 1_800_000 });
}

function start(cwd, command, ...args) {
  const child = spawn(command, args, { cwd, env, stdio: ['ignore', 'pipe', 'inherit'] });
  children.push(child);
  return child;
}

async function stopChildren() {
  const running = children.splice(0).filter((child) => child.exitCode === null && child.kill());
  await Promise.all(running.map((child) => once(child, 'exit')));
}

async function firstLine(child) {
  for await (const line of createInterface(child.stdout)) return line;
  throw new Error(`${child.spawnargs.join(' ')} printed nothing`);
}

/** Offers the checkout's SQLite binary to prebuild-install, which saves three long compiles. */
function reuseSqliteBinary() {
  const sqlite = join(root, 'node_modules/better-sqlite3');
  const { version } = JSON.parse(readFileSync(join(sqlite, 'package.json'), 'utf8'));
  const target = `node-v${process.versions.modules}-${process.platform}-${process.arch}`;
  const archive = join(scratch, `better-sqlite3-v${version}-${target}.tar.gz`);
  run(sqlite, 'tar', '-czf', archive, 'build/Release/better_sqlite3.node');
  env.npm_config_better_sqlite3_local_prebuilds = scratch;
}

/** Each installs as docs/install.md says, with `dir/node_modules` as the result, and gives the command. */
const INSTALLS = {
  pack(dir) {
    const printed = run(root, 'npm', 'pack', '--silent', '--pack-destination', scratch);
    const tarball = join(scratch, printed.trim().split('\n').at(-1));
    const flags = ['--global', '--prefix', dirname(dir), '--allow-scripts=better-sqlite3'];
    run(dir, 'npm', 'install', ...flags, tarball);
    return join(dir, '../bin/chainvane');
  },
  git(dir) {
    const url = `git+${pathToFileURL(root)}#${run(root, 'git', 'rev-parse', 'HEAD').trim()}`;
    run(dir, 'npm', 'pkg', 'set', 'allowScripts.better-sqlite3=true', '--json');
    run(dir, 'npm', 'install', '--allow-git=root', url);
    return join(dir, 'node_modules/.bin/chainvane');
  },
};

const CHECKS = {
  version({ dir, bin }) {
    assert.match(run(dir, bin, '--version'), /^\d+\.\d+\.\d+/);
  },

  "SQLite's binary"({ installed }) {
    run(installed, process.execPath, '--eval', 'new (require("better-sqlite3"))().close()');
  },

  demo({ dir, bin }) {
    assert.match(run(dir, bin, 'demo', '--duration', '10s'), /curl/);
  },

  async 'serve, with the agent and its bundle'({ dir, bin, installed }) {
    // Forecasts need no chain, so a node that is never ready will do.
    const node = createServer((_, response) => response.writeHead(503).end()).unref();
    await once(node.listen(0, '127.0.0.1'), 'listening');
    const url = `http://127.0.0.1:${node.address().port}`;
    const nodes = ['--node', `a=${url}/a`, '--node', `b=${url}/b`];
    const listeners = ['--listen', '0', '--admin', '0', '--agents', '0'];
    const serve = start(dir, bin, 'serve', '--json', '--chain', 'asch', ...listeners, ...nodes);
    const { admin, agents } = JSON.parse(await firstLine(serve));
    assert.equal((await fetch(`${admin}/assets/main.js`)).status, 200);
    // Out here, the bundle has no node_modules to fall back on.
    const bundle = join(scratch, 'chainvane-agent.cjs');
    copyFileSync(join(installed, 'dist/chainvane-agent.cjs'), bundle);
    writeFileSync(join(scratch, 'node.log'), '');
    const log = ['--log', 'node.log', '--state-dir', 'state'];
    start(dir, bin, 'agent', '--balancer', agents, '--node', 'a');
    start(scratch, process.execPath, bundle, 'agent', '--balancer', agents, '--node', 'b', ...log);
    for (let tries = 0; ; tries++) {
      const { pools } = await (await fetch(`${admin}/api/status`)).json();
      if (pools[0].nodes.every(({ forecaster }) => forecaster === 'lof-arima-bp')) return;
      assert.ok(tries < 60, `No forecast for some node: ${JSON.stringify(pools)}`);
      await sleep(500);
    }
  },

  'neural models'({ dir, bin }) {
    const rows = Array.from({ length: 300 }, (_, step) => `${0.5 + Math.sin(step / 5) / 3},0.5`);
    writeFileSync(join(dir, 'load.csv'), ['cpu,memory', ...rows].join('\n'));
    const flags = ['--model', 'bilstm,bc-lstm', '--horizon', '6', '--epochs', '2', '--json'];
    const { results } = JSON.parse(run(dir, bin, 'backtest', 'load.csv', ...flags));
    assert.equal(results.filter(({ mae }) => Number.isFinite(mae)).length, 2);
  },

  'types, through the examples'({ dir, installed }) {
    cpSync(join(installed, 'examples'), join(dir, 'examples'), { recursive: true });
    const types = ['--typeRoots', join(root, 'node_modules/@types')];
    run(dir, join(root, 'node_modules/.bin/tsc'), '--project', 'examples', ...types);
  },
};

try {
  reuseSqliteBinary();
  for (const source of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(INSTALLS)) {
    assert.ok(Object.hasOwn(INSTALLS, source), `Give pack or git, not ${source}.`);
    const dir = join(scratch, source, 'lib');
    mkdirSync(dir, { recursive: true });
    writeFileSync(join(dir, 'package.json'), '{ "private": true, "type": "module" }');
    const bin = INSTALLS[source](dir);
    for (const [name, check] of Object.entries(CHECKS)) {
      await check({ dir, bin, installed: join(dir, 'node_modules/chainvane') });
      await stopChildren();
      console.log(`ok: ${name}, installed from ${source}`);
    }
  }
} finally {
  await stopChildren();
  rmSync(scratch, { recursive: true, force: true });
}
