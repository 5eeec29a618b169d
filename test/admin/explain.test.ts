import { expect, it } from 'vitest';
import { BALANCE, RECORD, startAschPool } from '../support/asch-pool.js';
import { runCli } from '../support/cli.js';

const idOf = ({ headers }: { headers: Headers }) => headers.get('x-request-id')!;

it('says why each other node was passed over, as things stood then', async () => {
  const lb = await startAschPool({
    nodes: 6,
    chain: { height: 100 },
    before: ([b, c, d]) => (b!.main.freeze(90), c!.main.fork(2, 'rival'), d!.stop()),
  });
  await expect
    .poll(() => ['b', 'd', 'e', 'f'].map((name) => lb.stateOf(name)))
    .toEqual(['forked', 'healthy', 'healthy', 'healthy']);
  await fetch(`${lb.admin}/api/nodes/d/drain`, { method: 'POST' });
  const reply = await lb.ask(BALANCE);
  await fetch(`${lb.admin}/api/nodes/d/undrain`, { method: 'POST' });

  const chosen = reply.headers.get('x-sim-node');
  const { stdout } = await runCli(['explain', `${idOf(reply)}\r`, '--admin', lb.admin]);
  expect(stdout).toContain(`${chosen} answered at height 100.`);
  expect(stdout.split('\n').filter((line) => line.startsWith('  '))).toEqual([
    '  a was at height 90, under the 100 needed',
    '  b was on another branch',
    '  c was down',
    '  d was drained',
    `  ${chosen === 'e' ? 'f' : 'e'} could have answered, but another node looked quicker, or came up first`,
  ]);
});

it('shows each attempt, and nothing of the request itself', async () => {
  const lb = await startAschPool({ nodes: 2, pool: { hedge: false } });
  await expect
    .poll(() => ['a', 'b'].map((name) => lb.stateOf(name, 'records')))
    .toEqual(['healthy', 'healthy']);
  for (const node of lb.nodes) node.faults = { answer: 'html', only: /patient-1/ };
  const { stdout } = await runCli([
    'explain',
    idOf(await lb.ask(RECORD)),
    '--admin',
    lb.admin,
    '--json',
  ]);
  const { attempts, ...request } = JSON.parse(stdout);
  expect(request).toMatchObject({ ledger: 'records', status: 502, outcome: 'nodes-failed' });
  expect(attempts).toMatchObject([
    { result: 'answered with a fault of its own' },
    { passedOver: [{ node: attempts[0].node, reason: 'had already been tried' }] },
  ]);
  expect(stdout).not.toContain('patient-1');
});

it('says what kept each node from a request that reached none', async () => {
  const lb = await startAschPool({ chain: { height: 100 }, before: ([a]) => a!.stop() });
  const reply = await lb.ask(BALANCE, { headers: { 'x-chainvane-min-height': '105' } });
  const { stdout } = await runCli(['explain', idOf(reply), '--admin', lb.admin]);
  expect(stdout).toContain('HTTP 503');
  expect(stdout).toContain(
    '  a was down\n  each of b and c was at height 100, under the 105 needed',
  );
});

it('explains a refusal, and an id that it does not know', async () => {
  const lb = await startAschPool({ pool: { routes: [{ match: '/secret', kind: 'deny' }] } });
  const denied = await runCli(['explain', idOf(await lb.ask('/secret')), '--admin', lb.admin]);
  expect(denied.stdout).toContain('The balancer refused it: This route is denied');
  const unknown = await runCli(['explain', 'not/an-id', '--admin', lb.admin]);
  expect(unknown).toMatchObject({ code: 1, stderr: expect.stringContaining('x-request-id') });
});
