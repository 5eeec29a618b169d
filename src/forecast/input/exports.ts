import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { z } from 'zod';
import { messageOf, UserError } from '../../errors.js';
import { metricData, metricStatistics, readMetricData, readStatistics } from './cloudwatch.js';
import type { Dialect, Host, Note } from './columns.js';
import { readCsv } from './csv.js';
import { rangeQuery, readRangeQuery } from './prometheus.js';
import { readSadfJson, readSadfLines, readSadfTable, readSar, sadfJson } from './sysstat.js';
import { readVmstat } from './vmstat.js';

type Reader = (text: string, dialect: Dialect, note: Note) => Host[];

const MAX_BYTES = 100 * 2 ** 20;
const TOO_LARGE = 'it holds over 100 MB. Export fewer columns or a shorter period.';
const NOT_TEXT =
  'it is not text. Export a spreadsheet as CSV and a sysstat file with sadf -d, ' +
  'save other text as UTF-8, and name a gzip file *.gz.';
/** A format shows itself within this many characters. */
const OPENING = 4096;

const refuse =
  (message: string): Reader =>
  () => {
    throw new UserError(message);
  };

/** The first that matches a file's opening reads it. Anything else is taken for CSV. */
const FORMATS: [RegExp, Reader][] = [
  [/^SQLite format 3\0/, refuse("it is a database. For a balancer's history, give its folder.")],
  [/\0/, refuse(NOT_TEXT)],
  [/^\s*(\{|\[\s*[{\]])/, readJson],
  [/^\s*<|^[\d:]{8}( UTC)?; /, refuse('it is XML, HTML or raw counters. Export CSV or JSON.')],
  [/^"?# ?hostname\W+interval\W+timestamp/im, readSadfTable],
  [/^\S+\t\d+\t[^\t]+\t[^\t]+\t[^\t]+\t[\d.,]+\r?$(?<=\t\S*[%/]\S*\t.*)/m, readSadfLines],
  [/\br +b .* us +sy +id\b/, readVmstat],
  [/^Linux \S+ \(.*\)\s|^\d\S+( \S+){0,2} {2,}(CPU +%|kbmemfree )/m, readSar],
];

/** Reads a monitoring tool's export or a CSV file, which may be gzipped or a pipe. */
export async function readExport(path: string, dialect: Dialect, note: Note): Promise<Host[]> {
  const text = legacyHookDecode(await readBytes(path));
  const opening = text.slice(0, OPENING);
  const read = FORMATS.find(([pattern]) => pattern.test(opening))?.[1] ?? readCsv;
  const hosts = read(text, dialect, note);
  if (hosts.length === 0) throw new UserError('it holds no measurements.');
  return hosts;
}

async function readBytes(path: string): Promise<Buffer> {
  const bytes = await buffer(createReadStream(path, { end: MAX_BYTES }));
  if (bytes.length > MAX_BYTES) throw new UserError(TOO_LARGE);
  if (!/\.gz$/i.test(path)) return bytes;
  try {
    return gunzipSync(bytes, { maxOutputLength: MAX_BYTES });
  } catch (error) {
    throw new UserError(error instanceof RangeError ? TOO_LARGE : `gzip: ${messageOf(error)}.`);
  }
}

function readJson(text: string, dialect: Dialect, note: Note): Host[] {
  let json: object;
  try {
    json = JSON.parse(text) as object;
  } catch (error) {
    throw new UserError(`it is not valid JSON. ${messageOf(error)}.`);
  }
  const as = <Shape>(name: string, schema: z.ZodType<Shape>): Shape => {
    const { data, error } = schema.safeParse(json);
    if (!error) return data;
    const { path, message } = error.issues[0]!;
    throw new UserError(`it is not ${name}: ${z.core.toDotPath(path) || 'the file'}: ${message}.`);
  };
  if ('Datapoints' in json)
    return readStatistics(as('a CloudWatch export', metricStatistics), note);
  if ('MetricDataResults' in json)
    return readMetricData(as('a CloudWatch export', metricData), note);
  if ('sysstat' in json) return readSadfJson(as('the output of sadf -j', sadfJson), dialect, note);
  // promtool prints only the list of series.
  const isPromtool = Array.isArray(json) && json.every((series) => 'metric' in Object(series));
  if (isPromtool) json = { status: 'success', data: { result: json } };
  if ('status' in json) return readRangeQuery(as('a Prometheus range query', rangeQuery), note);
  throw new UserError(
    'it is JSON, but not from a Prometheus range query, CloudWatch or sadf -j. Convert it to CSV.',
  );
}
