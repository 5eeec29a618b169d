import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { UserError } from '../../src/errors.js';
import { exported, read, readAll } from './read-export.js';

const CLEAN =
  'timestamp,cpu,memory\n1554162900,0.1324,0.5\n1554163200,0.25,0.4\n1554163500,0.5,0.25\n';

describe('the same three rows', () => {
  const expected = {
    times: [0, 1, 2].map((i) => Date.UTC(2019, 3, 1, 23, 55 + 5 * i)),
    values: [0.79408, 0.72, 0.55].map((value) => expect.closeTo(value, 9)),
  };

  it.each(
    Object.entries({
      'percent signs and US dates':
        'date,memory,cpu\r\n4/1/2019 23:55,50%,13.24%\r\n4/2/2019 0:00,40%,25%\r\n4/2/2019 0:05,25%,50%',
      'day-first dates':
        'date,cpu_pct,memory (%)\n01/04/2019 23:55,13.24,50\n02/04/2019 00:00,25,40\n02/04/2019 00:05,50,25',
      'a German spreadsheet':
        '\uFEFFBericht;;;\n\nDatum;Uhrzeit;CPU;RAM\n01.04.2019;23:55:00;13,24 %;50 %\n' +
        '02.04.2019;00:00:00;25 %;40 %\n02.04.2019;00:05:00;50 %;25 %\nMittel;;29,4 %;38 %\n',
      Grafana:
        'sep=,\n"Time","CPU Busy","Memory Used"\n2019-04-01 23:55:00,13.24%,50%\n' +
        '2019-04-02 00:00:00,25%,40%\n2019-04-02 00:05:00,50%,25%\n2019-04-02 00:10:00,,\n',
      'Grafana with series as rows':
        'Series;Time;Value\ncpu;2019-04-02T01:55:00+02:00;0.1324\ncpu;2019-04-02T02:00:00+02:00;0.25\n' +
        'cpu;2019-04-02T02:05:00+02:00;0.5\nmem;2019-04-01T23:55:00Z;0.5\nmem;2019-04-02T00:00:00Z;0.4\n' +
        'mem;2019-04-02T00:05:00Z;0.25\nmem;2019-04-02T00:10:00Z;null\n',
      'Zabbix, newest first, with idle time':
        'clock\tCPU idle time\tAvailable memory in %\n1554163500\t50\t75\n1554163200\t75\t60\n1554162900\t86.76\t50',
      'milliseconds and a repeated row':
        'ts,cpu,memory\n1554162900000,.1324,.5\n1554163200000,.25,.4\n1554163200000,.25,.4\n1554163500000,5e-1,.25',
      'worded dates':
        'when,cpu,memory\n"Apr 1, 2019 11:55 PM",.1324,.5\n"Apr 2, 2019 12:00 AM",.25,.4\n"Apr 2, 2019 12:05 AM",.5,.25',
      'spreadsheet day numbers':
        'time,cpu,memory\n43556.996528,0.1324,0.5\n43557,0.25,0.4\n43557.003472,0.5,0.25',
      'a row of units': CLEAN.replace('\n', '\ns,ratio,ratio\n'),
      'percentages by their row of units':
        'time,cpu,memory\ns,[%],[%]\n1554162900,13.24,50\n1554163200,25,40\n1554163500,50,25',
      'padding after each separator': CLEAN.replaceAll(',', ',   ').replace('cpu', '"cpu"'),
      'tabs and no-break spaces as padding': CLEAN.replaceAll(',', ',\t\u00a0'),
      'padded quotes': CLEAN.replace(/,([^,\n]+)/g, ', "$1" '),
      'columns aligned by spaces':
        'date        time   cpu    memory\n2019-04-01  23:55  .1324  .5\n 2019-04-02 00:00  .25    .4 \n2019-04-02  00:05  .5     .25',
      'Chinese headers, of what is free':
        '时间,CPU空闲率(%),可用内存(%)\n2019/4/1 23:55,86.76,50\n2019/4/2 0:00,75,60\n2019/4/2 0:05,50,75',
      'a commented header': `# ${CLEAN}`,
      'UTF-16': Buffer.from(`\uFEFF${CLEAN}`, 'utf16le'),
    }),
  )('from %s', async (_name, content) => {
    expect(await read(content)).toMatchObject(expected);
  });

  const spelt = (...times: string[]) =>
    `@timestamp,cpu,memory\n"${times[0]}",.1324,.5\n"${times[1]}",.25,.4\n"${times[2]}",.5,.25`;
  it.each([
    ['20190401235500', '20190402000000', '20190402000500'],
    ['201904012355', '201904020000', '201904020005'],
    ['20190401T235500Z', '20190402T020000+0200', '20190402T000500Z'],
    [
      'Mon Apr  1 23:55:00 UTC 2019',
      'Tue Apr  2 00:00:00 UTC 2019',
      'Tue Apr  2 12:05:00 AM GMT 2019',
    ],
    ['01/Apr/2019:23:55:00 +0000', '2019-04-02 02:00:00 +0200 CEST', '2019年4月2日 0:05'],
    [
      'Tue Apr 02 2019 01:55:00 GMT+0200 (Central European Summer Time)',
      '2019-04-02 00:00 WET',
      '2019-04-02 00:05',
    ],
    ['1554162900000', '1554163200000', '1554163500000'],
  ])('with times such as %s', async (...times) => {
    expect(await read(spelt(...times))).toMatchObject(expected);
  });

  it('with times of day that pass midnight, in either order', async () => {
    const [header, ...rows] = spelt('23:55', '00:00', '00:05').split('\n');
    for (const ordered of [rows, rows.toReversed()]) {
      const { times, values } = await read([header, ...ordered].join('\n'));
      expect([values, times[2] - times[0]]).toEqual([expected.values, 600_000]);
    }
  });

  it('gzipped', async () => {
    expect(await read(gzipSync(CLEAN), {}, 'load.csv.gz')).toMatchObject(expected);
  });
});

it('keeps a named column in its own units', async () => {
  const valuesOf = async (cells: string[], choices = {}) => {
    const rows = cells.map((cell, second) => `${second},"${cell}"`).join('\n');
    return (await read(`time,Load\n${rows}`, { target: 'load', ...choices })).values;
  };
  expect(await valuesOf(['13.24%', '7%'])).toEqual([13.24, 7]);
  expect(await valuesOf(['52,039', '1,200,000'])).toEqual([52_039, 1_200_000]);
  expect(await valuesOf(['1 234,5', '-2,25'])).toEqual([1234.5, -2.25]);
  expect(await valuesOf(['512 MiB', '1.5 GiB'])).toEqual([2 ** 29, 1.5 * 2 ** 30]);
  expect(await valuesOf(['52,039', '1,200'], { decimal: ',' })).toEqual([52.039, 1.2]);
  await expect(valuesOf(['52,039', '1,200'])).rejects.toThrow(/line 2: "52,039".*--decimal/);
  await expect(valuesOf(['900 ms', '1.2 s'])).rejects.toThrow(/line 3.*not in ms/);
});

it('joins Zabbix items that were polled at different moments', async () => {
  const rows = 'itemid,clock,value,ns\n7,60,20,0\n8,55,50,0\n7,120,40,0\n8,115,100,0\n';
  const { values } = await read(rows, {
    cpu: '7',
    cpuUnit: 'percent',
    cpuIs: 'used',
    memory: '8',
    memoryTotal: 100,
    memoryIs: 'used',
  });
  expect(values).toEqual([expect.closeTo(0.74), expect.closeTo(0.48)]);
});

it('reads each host of a file apart, though their times never clash', async () => {
  const rows = 'time,host,cpu\n0,a,0.25\n1,b,0.5\n2,a,0.25\n3,b,0.5\n';
  expect(await readAll(rows)).toMatchObject([
    { node: 'a', values: [expect.closeTo(0.75), expect.closeTo(0.75)] },
    { node: 'b', values: [0.5, 0.5] },
  ]);
  expect(await readAll(rows, { node: 'b' })).toMatchObject([{ node: 'b' }]);
});

it('takes the unit of counted times from their header', async () => {
  expect((await read('time_ms,cpu\n0,0\n500,0\n')).times).toEqual([0, 500]);
  expect((await read('Time (min),cpu\n0,0\n5,0\n')).times).toEqual([0, 300_000]);
});

describe('units and directions', () => {
  const column = (name: string, ...values: number[]) =>
    `time,"${name.replaceAll('"', '""')}"\n${values.map((value, t) => `${t},${value}`).join('\n')}`;
  const idle = 'avg by (instance) (rate(node_cpu_seconds_total{mode="idle"}[5m]))';

  it("asks whether an idle host's 0.6 is a percentage", async () => {
    const file = exported('csv-idle-host-percent.csv');
    await expect(read(file)).rejects.toThrow(/"CPUUtilization" has no unit.*--cpu-unit percent/);
    expect((await read(file, { cpuUnit: 'percent' })).values[0]).toBeCloseTo(0.994, 9);
  });

  it('refuses cores and gigabytes until it is given their totals', async () => {
    const file = exported('csv-cores-and-gb.csv');
    await expect(read(file)).rejects.toThrow(/in cores.*--cpu-total.*--memory-total/);
    expect((await read(file, { cpuTotal: 10, memoryTotal: 30 })).values[0]).toBeCloseTo(0.66, 9);
    expect((await read(file, { cpuTotal: 10, memory: 'none' })).values[0]).toBeCloseTo(0.7, 9);
  });

  it('reads a query that subtracts idle time as busy time', async () => {
    expect((await read(exported('csv-promql-busy.csv'))).values[0]).toBeCloseTo(0.7, 9);
  });

  it.each([
    [`100 * (1 - ${idle})`, 30],
    [`(1 - ${idle}) * 100`, 30],
    [`1 - ${idle}`, 0.3],
    [idle, 0.7],
    [`${idle} * 100`, 70],
    ['cpu_usage_ratio', 0.3],
    ['CPUUtilization', 30],
    ['CPUIdle', 70],
    ['% Processor Time', 30],
    ['CPU headroom (%)', 70],
    ['freebsd1 CPU %', 30],
  ])('reads %s of %d as 30%% used', async (name, value) => {
    expect((await read(column(name, value, value))).values[0]).toBeCloseTo(0.7, 9);
  });

  it.each([
    ['cpu', 3.5, /--cpu-unit/],
    ['cpu', 1.02, /--cpu-unit/],
    ['cpu_usage', 0.6, /--cpu-unit/],
    ['CPU load', 2.5, /--cpu-unit/],
    ['cpu_idle_seconds', 70, /in seconds/],
    ['cpu_millicores', 70, /--cpu-total/],
    ['CPU non-idle %', 30, /--cpu-is/],
    ['CPU % (100 - idle)', 30, /--cpu-is/],
    ['cpu_usage_idle_pct', 30, /--cpu-is/],
    ['sum(rate(node_cpu_seconds_total{mode!="idle"}[5m]))', 0.3, /--cpu-unit.*--cpu-is/],
    [idle.replace('avg', 'sum'), 0.7, /--cpu-unit.*--cpu-is/],
  ])('does not guess what %s of %d means', async (name, value, message) => {
    await expect(read(column(name, value, value))).rejects.toThrow(message);
  });

  it('does not take a small column for fractions beside one in percent', async () => {
    await expect(read('time,cpu,memory\n1,0.6,40%\n2,0.7,41%')).rejects.toThrow(/--cpu-unit/);
  });
});

it('fills a short gap from the past and leaves it unscored, and cuts out a long one', async () => {
  const rows = 'time,x\n0,1\n1,2\n2,3\n3,\n5,6\n6,7\n900,8\n901,9\n';
  expect(await read(rows, { target: 'x' })).toMatchObject({
    values: [1, 2, 3, 3, 3, 6, 7, 8, 9],
    actual: [1, 2, 3, NaN, NaN, 6, 7, 8, 9],
    notes: [expect.stringContaining('filled 2'), expect.stringContaining('1 gap')],
  });
});

it('sees no gap in a sample that was merely late', async () => {
  const rows = 'time,x\n0,1\n1,2\n2.7,3\n3,4\n4,5\n5,6\n';
  expect((await read(rows, { target: 'x' })).actual).toEqual([1, 2, 3, 4, 5, 6]);
});

it.each([
  ['', /no rows of numbers/],
  ['1,0.5\n2,0.6\n', /no header/],
  ['SQLite format 3\0', /database.*its folder/],
  ['[{"time":1,"cpu":0.5}]', /Convert it to CSV/],
  ['time,qps,errors\n1,5,0\n2,6,0\n', /no CPU column.*"qps"/],
  ['time,cpu user,cpu system\n1,5,1\n2,6,1\n', /choose one column with --cpu/],
  ['time,cpu\n1,0.5\n2,0.5\n3,busy\n', /line 4: "busy"/],
  ['time,cpu\n1,0.5\n2,0,5\n3,0.5\n', /line 3 has 3 values for 2 columns/],
  ['time,cpu %,memory %\n1,0.5,8192\n2,0.6,8000\n', /"memory %" holds 8192/],
  ['time,cpu\n2019-02-28,0.5\n2019-02-30,0.5\n', /line 3: "2019-02-30" is not a time/],
  ['time,rack,cpu\n1,a,0.1\n1,b,0.2\n2,a,0.1\n2,b,0.2\n', /share their time/],
])('names the cause when it refuses %j', async (content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});

it('reads finite values in order from a damaged file, or refuses it in words', async () => {
  const insert = fc.constantFrom(...',;"\n-%e.:/0 ', '1e999', 'NaN', '\0');
  const edits = fc.array(fc.tuple(fc.nat(CLEAN.length), fc.nat(3), insert), { maxLength: 4 });
  const property = fc.asyncProperty(edits, async (changes) => {
    const text = changes.reduce(
      (text, [at, cut, added]) => text.slice(0, at) + added + text.slice(at + cut),
      CLEAN,
    );
    const result = await read(text).catch((error) => error);
    if (result instanceof Error) return void expect(result).toBeInstanceOf(UserError);
    expect(result.values.every(Number.isFinite)).toBe(true);
    expect(result.times).toEqual(result.times.toSorted((a, b) => a - b));
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
