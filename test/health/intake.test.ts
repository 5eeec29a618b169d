import { expect, test } from 'vitest';
import { ManualClock } from '../support/manual-clock.js';
import { scratchDir } from '../support/cli.js';
import { startHealth, TOKEN, writeModule } from './harness.js';

test("stamps samples with the balancer's time, and only notes a wrong clock", async () => {
  const clock = new ManualClock();
  const { service, connect } = await startHealth({ clock });
  const agent = await connect('a');
  agent.sample(0.7, { at: clock.wall() - 600_000 });
  await agent.settled();
  expect(service.node('a').cores).toBe(4);
  expect(service.node('a').signals).toMatchObject({
    sample: { at: clock.wall(), residual: 0.7 },
    forecast: Array(10).fill(0.7),
    notes: [expect.stringMatching(/clock is 10 min behind/)],
  });
});

test('stops using a silent agent, and closes its link in the end', async () => {
  const clock = new ManualClock();
  const { service, connect, events } = await startHealth({ clock });
  const agent = await connect('a');
  agent.sample(0.7);
  await agent.settled();
  clock.advance(4000);
  expect(service.node('a').signals.sample).toBeDefined();
  clock.advance(2000);
  expect(service.node('a').signals).toMatchObject({ forecast: [] });
  expect(service.node('a').signals.sample).toBeUndefined();
  expect(events('agent')).toMatchObject([{ node: 'a', message: expect.stringMatching(/silent/) }]);
  clock.advance(30_000);
  expect(await agent.closed).toMatch(/^1006/);
});

test('does not blame agents for a pause of the balancer', async () => {
  const manual = new ManualClock();
  let paused = 0;
  const clock = {
    wall: manual.wall,
    now: () => manual.now() + paused,
    after: manual.after.bind(manual),
  };
  const { service, connect, events } = await startHealth({ clock });
  const agent = await connect('a');
  agent.sample(0.7);
  await agent.settled();
  paused = 8000;
  manual.advance(1000);
  expect(service.node('a').signals.sample).toBeDefined();
  expect(events('agent')).toEqual([]);
});

test('applies configured weights, and keeps the latest 300 samples', async () => {
  const weights = { cpu: 0, memory: 1 };
  const { service, connect } = await startHealth({ health: { weights } });
  const agent = await connect('a');
  for (let step = 0; step < 320; step++) agent.sample(0, { memory: step / 512 });
  await agent.settled();
  const history = service.history('a');
  expect(history.map(({ residual }) => residual)).toEqual(
    Array.from({ length: 300 }, (_, index) => 1 - (index + 20) / 512),
  );
  expect(new Set(history.map(({ at }) => at)).size).toBe(300);
});

test('checks the path and token before the upgrade', async () => {
  const { connect } = await startHealth();
  await expect(connect('a', 'wrong')).rejects.toThrow(/401/);
  await expect(connect('a', '')).rejects.toThrow(/401/);
  await expect(connect('a', TOKEN, '/v2/agent')).rejects.toThrow(/404/);
});

test("holds a node's own token to that node, and drops it once revoked", async () => {
  const { service, connect, configure } = await startHealth({ perNode: { a: 'only-a' } });
  expect(await (await connect('a')).closed).toMatch(/^1008 its token is not the one for "a"/);
  expect(await (await connect('b', 'only-a')).closed).toMatch(/not the one for "b"/);
  const [a, b] = [await connect('a', 'only-a'), await connect('b')];
  await Promise.all([a.settled(), b.settled()]);
  expect(service.status().warnings).toEqual([]);

  await configure({ perNode: { a: 'rotated' } });
  expect(await a.closed).toMatch(/revoked/);
  b.sample(0.3);
  await expect.poll(() => service.node('b').signals.sample?.residual).toBe(0.3);
});

test('lets one agent speak for a node, until it goes quiet', async () => {
  const clock = new ManualClock();
  const { connect } = await startHealth({ clock });
  const first = await connect('a');
  await first.settled();
  expect(await (await connect('a')).closed).toMatch(/already reports/);
  clock.advance(4000);
  await (await connect('a')).settled();
  expect(await first.closed).toMatch(/^1006/);
});

test.each([
  ['a frame before the hello', undefined, '{"type":"log","file":"f","events":[]}', /be a hello/],
  ['a frame that is not JSON', 'a', 'patient 7', /1008 a frame is not JSON$/],
  ['an oversized frame', 'a', 'x'.repeat(300_000), /^1009/],
])('turns away %s', async (_, node, text, reason) => {
  const { service, connect } = await startHealth();
  const agent = await connect(node);
  agent.socket.send(text);
  expect(await agent.closed).toMatch(reason);
  expect(service.status().warnings).toHaveLength(1);
});

test('skips logs that come too fast, and cuts off a flood', async () => {
  const { service, connect } = await startHealth({ clock: new ManualClock() });
  const agent = await connect('a');
  for (let frame = 0; frame < 300; frame++) agent.send({ type: 'log', file: 'f', events: [] });
  agent.sample(0.2);
  await agent.settled();
  expect(service.node('a').signals.sample?.residual).toBe(0.2);
  expect(service.status().warnings).toEqual([expect.stringMatching(/logs too fast/)]);
  for (let frame = 0; frame < 300; frame++) agent.sample(0.2);
  expect(await agent.closed).toMatch(/128 frames/);
});

test('counts skipped entries against the file that they came from', async () => {
  const [dir, clock] = [scratchDir(), new ManualClock()];
  const detector = writeModule(
    dir,
    'gaps',
    `const dropped = {};
return {
  observe(_, seen) { if (seen.type === 'log') dropped[seen.file] = seen.dropped ?? 0; },
  assess: () => ({ note: JSON.stringify(dropped) }),
};`,
  );
  const { service, connect } = await startHealth({ dir, clock, health: { detectors: [detector] } });
  const agent = await connect('a');
  const log = (file: string) =>
    agent.send({ type: 'log', file, events: [{ template: 1, offset: 0 }] });
  for (let frame = 0; frame < 300; frame++) log('main');
  await agent.settled();
  clock.advance(2000);
  log('side');
  log('main');
  agent.sample(0.5);
  await agent.settled();

  // Half of the burst is 256 frames, the hello included.
  const told = () => (clock.advance(200), service.node('a').signals.notes);
  await expect.poll(told).toContain('{"main":45,"side":0}');
});

test('bounds its warnings, never repeats a token, and lets them lapse', async () => {
  const clock = new ManualClock();
  const { service, connect, events } = await startHealth({ clock });
  for (const name of [TOKEN, ...Array.from({ length: 30 }, (_, index) => `x${index}`)]) {
    expect(await (await connect(name)).closed).toMatch(/^1008/);
  }
  expect(service.status().warnings).toHaveLength(20);
  expect(JSON.stringify([service.status(), events('agent-refused')])).not.toContain(TOKEN);
  clock.advance(100_000);
  expect(service.status().warnings).toEqual([]);
});
