import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { retryDelay } from '../../agent/balancer-link.js';
import { balancerUrl } from '../../agent/balancer-url.js';
import { CgroupMeter } from '../../agent/meters/cgroup-meter.js';
import { cpuSecondsBetween } from '../../agent/meters/process-meter.js';
import { parseStat } from '../../agent/meters/process-table.js';
import { scratchDir } from '../support/cli.js';
import { ManualClock } from '../support/manual-clock.js';

/** A meter on a folder laid out as the kernel lays out cgroups. */
async function cgroupRig(path: string, files: Record<string, string | number>) {
  const [mount, clock] = [scratchDir(), new ManualClock()];
  const meter = new CgroupMeter(join(mount, path), undefined, clock);
  const secondLater = (changes: typeof files) => {
    for (const [name, text] of Object.entries(changes)) {
      mkdirSync(dirname(join(mount, name)), { recursive: true });
      writeFileSync(join(mount, name), `${text}\n`);
    }
    clock.advance(1000);
    return meter.read();
  };
  await secondLater(files);
  return { mount, secondLater };
}

test('measures a version 2 cgroup against its quota, across a restart', async () => {
  const { mount, secondLater } = await cgroupRig('asch', {
    'asch/cpu.stat': 'usage_usec 5000000\nuser_usec 1',
    'asch/cpu.max': '50000 100000',
    'asch/memory.max': 1000,
    'asch/memory.current': 900,
    'asch/memory.stat': 'active_file 100\ninactive_file 300',
  });
  expect(await secondLater({ 'asch/cpu.stat': 'usage_usec 5250000' })).toMatchObject({
    cpu: 0.5,
    memory: 0.6,
    cores: 0.5,
  });
  expect(await secondLater({ 'asch/cpu.stat': 'usage_usec 0' })).toBeUndefined();
  expect(
    await secondLater({ 'asch/cpu.stat': 'usage_usec 250000', 'asch/cpu.max': '100000 100000' }),
  ).toMatchObject({ cpu: 0.25, cores: 1 });
  rmSync(join(mount, 'asch'), { recursive: true });
  await expect(secondLater({})).rejects.toThrow(/no cgroup at/);
});

test.each([
  ['max', 400e6, 0.97],
  [776e6, 400e6, 0.97],
  [400e6, 'max', 0.97],
])(
  'measures memory against the lower of memory.max %s and memory.high %s',
  async (max, high, used) => {
    const { secondLater } = await cgroupRig('asch', {
      'asch/cpu.stat': 'usage_usec 0',
      'asch/memory.max': max,
      'asch/memory.high': high,
      'asch/memory.current': 388e6,
    });
    expect((await secondLater({}))?.memory).toBe(used);
  },
);

test("reports a cgroup's pressure over the last second, and the host's steal and iowait", async () => {
  const stalled = (total: number) =>
    `some avg10=1.00 avg60=1.00 avg300=1.00 total=${total}\nfull avg10=0.00 avg60=0.00 avg300=0.00 total=7`;
  const { secondLater } = await cgroupRig('asch', {
    'asch/cpu.stat': 'usage_usec 0',
    'asch/cpu.pressure': stalled(5e6),
    'asch/memory.pressure': stalled(0),
    'asch/io.pressure': stalled(1e6),
  });
  const changes = { 'asch/cpu.pressure': stalled(5.25e6), 'asch/io.pressure': stalled(1.75e6) };
  expect((await secondLater(changes))?.contention).toEqual({
    cpuPressure: 0.25,
    memoryPressure: 0,
    ioPressure: 0.75,
    steal: expect.any(Number),
    iowait: expect.any(Number),
  });
});

test("is limited by a parent's quota, which siblings use up", async () => {
  const { secondLater } = await cgroupRig('pod/asch', {
    'pod/cpu.stat': 'usage_usec 0',
    'pod/cpu.max': '200000 100000',
    'pod/memory.max': 1000,
    'pod/memory.current': 950,
    'pod/asch/cpu.stat': 'usage_usec 0',
    'pod/asch/cpu.max': 'max 100000',
    'pod/asch/memory.max': 'max',
  });
  expect(
    await secondLater({
      'pod/cpu.stat': 'usage_usec 1500000',
      'pod/asch/cpu.stat': 'usage_usec 9',
    }),
  ).toMatchObject({ cpu: 0.75, memory: 0.95, cores: 2 });
});

test.each([
  ['cpu', 'cpuacct'],
  ['cpu,cpuacct', 'cpu,cpuacct'],
])('measures a version 1 cgroup mounted at %s', async (cpu, cpuacct) => {
  const { secondLater } = await cgroupRig('memory/docker/x', {
    [`${cpuacct}/docker/x/cpuacct.usage`]: 1e9,
    [`${cpu}/docker/x/cpu.cfs_quota_us`]: 400_000,
    [`${cpu}/docker/x/cpu.cfs_period_us`]: 100_000,
    'memory/docker/x/memory.limit_in_bytes': 1000,
    'memory/docker/x/memory.usage_in_bytes': 500,
    'memory/docker/x/memory.stat': 'inactive_file 1\ntotal_inactive_file 100',
  });
  expect(await secondLater({ [`${cpuacct}/docker/x/cpuacct.usage`]: 4e9 })).toMatchObject({
    cpu: 0.75,
    memory: 0.4,
    cores: 4,
  });
});

test('falls back on the host where a cgroup has no limits', async () => {
  const { secondLater } = await cgroupRig('cpu/x', {
    'cpuacct/x/cpuacct.usage': 0,
    'cpu/x/cpu.cfs_quota_us': -1,
    'cpu/x/cpu.cfs_period_us': 100_000,
    'memory/x/memory.limit_in_bytes': '9223372036854771712',
    'memory/x/memory.usage_in_bytes': 0,
  });
  const reading = await secondLater({});
  expect(reading?.memory).toBeGreaterThan(0);
  expect(reading?.cores).toBeGreaterThanOrEqual(1);
});

test('reads a process whatever it is named', () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...') (Z1\n') }), (name) => {
      expect(parseStat(`9 (${name}) S 7 9 9 0 -1 0 1 2 3 4 150 50 30 20 20 0 1 0 777 0 0`)).toEqual(
        { parent: 7, zombie: false, startedAt: 777, cpuSeconds: 2, reapedSeconds: 0.5 },
      );
    }),
    { seed: 1 },
  );
});

test("counts a child's time once, however it ends", () => {
  const tree = (...times: [number, number][]) =>
    new Map(
      times.map(([cpuSeconds, reapedSeconds], pid) => [
        pid,
        { parent: 0, zombie: false, startedAt: 0, cpuSeconds, reapedSeconds },
      ]),
    );
  const before = tree([10, 0], [100, 0]);
  expect(cpuSecondsBetween(before, tree([11, 0], [102, 0], [4, 0]))).toBe(7);
  expect(cpuSecondsBetween(before, tree([11, 102]))).toBe(3);
  expect(cpuSecondsBetween(before, tree([11, 0]))).toBe(1);
});

test('backs off to a ceiling, with jitter', () => {
  const delays = (random: number) => [0, 1, 2, 2000].map((n) => retryDelay(n, () => random));
  expect(delays(0)).toEqual([250, 500, 1000, 7500]);
  expect(delays(1)).toEqual([500, 1000, 2000, 15_000]);
});

test.each([
  ['localhost:8082', 'ws://localhost:8082/v1/agent'],
  ['https://[::1]:8082/', 'wss://[::1]:8082/v1/agent'],
  ['ws://localhost/v1/agent/', 'ws://localhost/v1/agent'],
  ['ws://localhost/behind/proxy', 'ws://localhost/behind/proxy/v1/agent'],
])('reads the address %s', (address, url) => {
  expect(balancerUrl(address).href).toBe(url);
});

test.each(['ftp://localhost', 'ws://', 'ws://user:secret@localhost'])('refuses %s', (address) => {
  expect(() => balancerUrl(address)).toThrow(/^--balancer takes(?!.*secret)/);
});
