import { readdirSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { UserError } from '../../src/errors.js';
import { exported, exportPath, read, readAll } from './read-export.js';

const near = (values: number[], digits = 6) => values.map((value) => expect.closeTo(value, digits));
const FILES = readdirSync(exportPath(''));
const TEN_O_CLOCK = Date.UTC(2024, 2, 1, 10);

it.each([
  ['cloudwatch.json', {}],
  ['csv-sadf.csv', {}],
  ['prometheus.json', { cpuUnit: 'fraction', cpuIs: 'used' }],
] as const)('reads the same twenty minutes from %s', async (name, choices) => {
  for (const content of [exported(name), Buffer.from(`\uFEFF${exported(name)}`, 'utf16le')]) {
    const { times, values } = await read(content, choices);
    expect(times).toEqual(Array.from({ length: 20 }, (_, i) => TEN_O_CLOCK + 60_000 * i));
    expect(values.slice(0, 3)).toEqual(near([0.7, 0.63, 0.56]));
  }
});

describe('Prometheus', () => {
  const series = (metric: object, ...values: string[]) => ({
    metric,
    values: values.map((value, i) => [1_700_000_000 + 15 * i, value]),
  });
  const answer = (...result: object[]) => JSON.stringify({ status: 'success', data: { result } });

  it('forecasts a series with no name as it is, and asks before calling it CPU', async () => {
    const file = exported('prometheus.json');
    const { target, values } = await read(file);
    expect([target, ...values.slice(0, 2)]).toEqual(['value', 0.3, 0.37]);
    await expect(read(file, { cpuUnit: 'fraction' })).rejects.toThrow(/--cpu-is used/);
    await expect(read(file, { target: 'residual' })).rejects.toThrow(/no CPU column/);
  });

  it('joins the series of each instance, from the API or from promtool', async () => {
    const result = [
      series({ __name__: 'host:cpu_busy:ratio', instance: 'a' }, '0.5', '0.25', 'NaN'),
      series({ __name__: 'host:cpu_busy:ratio', instance: 'b' }, '0', '1'),
      series({ __name__: 'host:memory_available:ratio', instance: 'a' }, '1', '0.5'),
    ];
    for (const text of [answer(...result), JSON.stringify(result)]) {
      expect(await readAll(text)).toMatchObject([
        { node: 'a', values: near([0.6, 0.7]) },
        { node: 'b', values: [1, 0] },
      ]);
    }
  });

  it.each([
    ['{"status":"error","error":"exceeded maximum resolution"}', /exceeded maximum resolution/],
    [answer({ metric: {}, value: [1, '1'] }), /instant query.*query_range/],
    [answer(), /no measurements/],
    [answer(series({ __name__: 'requests_total' }, '1', '2')), /is a counter.*rate\(\)/],
    [answer(series({ cpu: '0' }, '1', '1'), series({ cpu: '1' }, '1', '1')), /are "0", "1"/],
    [exported('prometheus.json').slice(0, 200), /not valid JSON/],
    ['{"rows":[]}', /not from a Prometheus/],
  ])('says what is wrong with %s', async (text, message) => {
    await expect(read(text)).rejects.toThrow(message);
  });
});

describe('CloudWatch', () => {
  const stamps = ['2024-03-01T11:01:00+01:00', '2024-03-01T11:00:00+01:00'];
  const statistics = (point: object) =>
    JSON.stringify({
      Label: 'CPUUtilization',
      Datapoints: stamps.map((Timestamp) => ({ Timestamp, Unit: 'Percent', ...point })),
    });

  it("believes the file's unit on an idle host, and does not take a sum for a share", async () => {
    expect((await read(statistics({ Maximum: 9, Average: 0.6 }))).values).toEqual(
      [0.994, 0.994].map((v) => expect.closeTo(v, 6)),
    );
    expect((await read(statistics({ ExtendedStatistics: { p99: 50 } }))).values).toEqual([
      0.5, 0.5,
    ]);
    await expect(read(statistics({ Sum: 3 }))).rejects.toThrow(/--cpu-total/);
  });

  it('reads get-metric-data, newest first and in pages', async () => {
    const MetricDataResults = [
      { Id: 'm1', Label: 'CPUUtilization', Timestamps: [stamps[0]], Values: [1] },
      { Id: 'm2', Label: 'mem_used_percent', Timestamps: stamps, Values: [50, 100] },
      { Id: 'm1', Label: 'CPUUtilization', Timestamps: [stamps[1]], Values: [0.5] },
    ];
    expect(await read(JSON.stringify({ MetricDataResults }))).toMatchObject({
      times: [TEN_O_CLOCK, TEN_O_CLOCK + 60_000],
      values: near([0.796, 0.892]),
    });
  });
});

describe('sysstat', () => {
  // All were printed from one recording, by sysstat 12.6.
  it.each(FILES.filter((name) => /^sa(r|df)-/.test(name)))('reads %s', async (name) => {
    const { times, values } = await read(
      exported(name),
      /fr_FR/.test(name) ? { dateOrder: 'dmy' } : {},
    );
    expect(times).toEqual([0, 1, 2, 3].map((i) => Date.UTC(2027, 0, 2, 18, 24, 59 + i)));
    expect(values).toEqual(near([0.908, 0.9477, 0.9361, 0.9019], /human/.test(name) ? 2 : 4));
  });

  it('reads sadf output whose header and host were retyped in another case', async () => {
    const clean = exported('csv-sadf.csv');
    const retyped = clean.replace(/.*\n\w+/, (opening) => opening.toUpperCase());
    expect((await read(retyped)).values).toEqual((await read(clean)).values);
  });

  it('reads any other column by its name', async () => {
    const valueOf = async (name: string, target: string) =>
      (await read(exported(name), { target })).values[0];
    expect(await valueOf('sar-iso-each-cpu.txt', '1 %usr')).toBe(3.03);
    expect(await valueOf('sar-human.txt', 'kbbuffers')).toBe(27.2 * 2 ** 20);
  });

  const banner = (date: string) => `Linux 3.10.0 (db) \t${date} \t_x86_64_\t(2 CPU)\n\n`;
  const cpu = (time: string) => `${time}     CPU     %user     %idle\n`;

  it('follows each report past midnight, a restart and into the next file', async () => {
    const memory = 'kbmemfree kbmemused  %memused kbbuffers  kbcached';
    const text =
      `${banner('12/31/2026')}${cpu('11:40:00 PM')}11:50:00 PM all 50.00 50.00\n` +
      '12:00:00 AM all 25.00 75.00\nAverage: all 37.50 62.50\n\n' +
      // An old release, whose 90% holds 40% of cache.
      `11:40:00 PM ${memory}\n11:50:00 PM 100 900 90.00 100 300\n12:00:00 AM 100 900 90.00 0 900\n` +
      `${banner('01/01/2027')}12:00:30 AM  LINUX RESTART\t(2 CPU)\n\n` +
      `${cpu('12:01:00 AM')}12:10:00 AM all 0.00 100.00\n12:20:00 AM all 0.`;
    expect(await read(text)).toMatchObject({
      times: [-10, 0, 10].map((minute) => Date.UTC(2027, 0, 1, 0, minute)),
      values: near([0.5, 0.8, 1]),
    });
  });

  it('does not take one core for the whole host', async () => {
    const text = `${banner('2027-01-01')}${cpu('10:00:00')}10:01:00 0 5.00 95.00\n10:02:00 0 5.00 95.00\n`;
    await expect(read(text)).rejects.toThrow(/no CPU column.*"0 %idle"/);
  });
});

describe('vmstat', () => {
  it.each(['vmstat.txt', 'vmstat-t.txt', 'vmstat-wide.txt'])(
    'reads %s without its average since boot',
    async (name) => {
      expect((await read(exported(name))).values).toEqual(
        near([0.9, 0.93, 0.92, /wide/.test(name) ? 0.88 : 0.89]),
      );
    },
  );

  it('reads a translated header', async () => {
    expect((await read(exported('vmstat-ko_KR.txt'))).values).toEqual(near([0.81, 0.68, 0.6]));
  });

  it('takes its times from -t, from a prefix or from --step', async () => {
    const plain = exported('vmstat.txt');
    let second = 0;
    const prefixed = plain.replace(/^(?=.)/gm, () => `Jan 02 10:00:0${second++} `);
    const spacing = async (text: string, choices = {}) => {
      const { times } = await read(text, choices);
      return times[1] - times[0];
    };
    expect((await read(exported('vmstat-t.txt'))).times[0]).toBe(Date.UTC(2027, 0, 2, 18, 24, 59));
    expect(await spacing(prefixed, { step: 9000 })).toBe(1000);
    expect(await spacing(plain, { step: 5000 })).toBe(5000);
  });
});

it('reads finite values in order from a damaged export, or refuses it in words', async () => {
  const insert = fc.constantFrom(...';"\n\t-%:{[0 ', '', 'null', '1e999');
  const edit = fc.tuple(fc.constantFrom(...FILES), fc.nat(1500), fc.nat(40), insert);
  const property = fc.asyncProperty(edit, async ([name, place, cut, added]) => {
    const text = exported(name);
    const at = place % text.length;
    const result = await read(text.slice(0, at) + added + text.slice(at + cut)).catch((e) => e);
    if (result instanceof Error) return void expect(result, result.stack).toBeInstanceOf(UserError);
    expect(result.values.every(Number.isFinite)).toBe(true);
    expect(result.times).toEqual(result.times.toSorted((a, b) => a - b));
  });
  await fc.assert(property, { seed: 1, numRuns: 600 });
});
