import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { UserError } from '../../src/errors.js';
import { readDatasets } from '../../src/forecast/input/datasets.js';
import { scratchDir } from '../support/cli.js';

async function read(content: string | Buffer, choices = {}, name = 'load.csv') {
  const file = join(scratchDir(), name);
  writeFileSync(file, content);
  const [{ series, actual, notes }] = await readDatasets(file, { target: 'residual', ...choices });
  return { times: [...series.times], values: [...series.target], actual: [...actual], notes };
}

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
        'date,cpu,memory\n01/04/2019 23:55,13.24,50\n02/04/2019 00:00,25,40\n02/04/2019 00:05,50,25',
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
      'UTF-16': Buffer.from(`\uFEFF${CLEAN}`, 'utf16le'),
    }),
  )('from %s', async (_name, content) => {
    expect(await read(content)).toMatchObject(expected);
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
  const { values } = await read(rows, { cpu: '7', memory: '8' });
  expect(values).toEqual([expect.closeTo(0.74), expect.closeTo(0.48)]);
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
  ['time,qps\n1,5\n2,6\n', /no CPU column.*"qps"/],
  ['time,cpu user,cpu system\n1,5,1\n2,6,1\n', /choose one column with --cpu/],
  ['time,cpu\n1,0.5\n2,0.5\n3,busy\n', /line 4: "busy"/],
  ['time,cpu\n1,0.5\n2,0,5\n3,0.5\n', /line 3 has 3 values for 2 columns/],
  ['time,cpu,memory\n1,0.5,8192\n2,0.6,8000\n', /"memory" holds 8192/],
  ['time,cpu\n2019-02-28,0.5\n2019-02-30,0.5\n', /line 3: "2019-02-30" is not a time/],
  ['time,host,cpu\n1,a,0.1\n1,b,0.2\n2,a,0.1\n2,b,0.2\n', /share their time/],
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
