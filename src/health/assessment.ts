import { inspect } from 'node:util';
import { suggest } from '../config/suggest.js';
import { toFraction } from '../residual-load.js';
import { AnswerError } from './module-failure.js';
import {
  type Anomaly,
  type Assessment,
  FORECAST_STEPS,
  type HealthModule,
  type Stall,
} from './module.js';

const MAX_ENTRIES = 20;
const MAX_TEXT = 500;
const ASSESSMENT_KEYS = ['forecast', 'stalls', 'model', 'penalty', 'anomalies', 'note', 'warnings'];
const ANOMALY_KEYS = ['at', 'kind', 'message'];
const STALL_KEYS = ['from', 'to', 'depth', 'margin', 'period'];
/** Rounding may take a fraction this far out of range. */
const ROUNDING = 1e-6;
/** A model that extrapolates may overshoot. Further out than this, it has the wrong unit. */
const OVERSHOOT = 1;

function wrong(key: string, value: unknown, expected: string): AnswerError {
  const shown = inspect(value, { depth: 0, maxArrayLength: 3, maxStringLength: 20 });
  return new AnswerError(key, `\`${key}\` is ${shown}, but must be ${expected}`);
}

function fraction(value: unknown, key: string, slack = ROUNDING): number {
  if (typeof value !== 'number' || !(value >= -slack && value <= 1 + slack)) {
    throw wrong(key, value, 'a fraction from 0 to 1');
  }
  return toFraction(value);
}

function milliseconds(value: unknown, key: string): number {
  if (typeof value === 'number' && value >= 0 && value < Infinity) return value;
  throw wrong(key, value, 'a number of milliseconds');
}

function text(value: unknown, key: string): string {
  if (typeof value !== 'string' && typeof value !== 'number') throw wrong(key, value, 'text');
  return String(value).slice(0, MAX_TEXT);
}

function list<Entry>(value: readonly Entry[], key: string): readonly Entry[] {
  if (!Array.isArray(value)) throw wrong(key, value, 'an array');
  return value as readonly Entry[];
}

function checkKeys(value: unknown, what: string, known: readonly string[]): void {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw wrong(what, value, `an object with keys from: ${known.join(', ')}`);
  }
  const key = Object.keys(value).find((key) => !known.includes(key));
  if (key !== undefined)
    throw new AnswerError(key, `unknown key \`${key}\`. ${suggest(key, known)}`);
}

function checkedForecast(forecast: ArrayLike<unknown> | null): number[] {
  if (forecast?.length !== FORECAST_STEPS) {
    throw wrong('forecast', forecast, `an array of ${FORECAST_STEPS} numbers`);
  }
  return Array.from(forecast, (value) => fraction(value, 'forecast', OVERSHOOT));
}

function checkedAnomaly(anomaly: Anomaly): Anomaly {
  checkKeys(anomaly, 'anomalies', ANOMALY_KEYS);
  const { at, kind, message } = anomaly;
  return {
    at: milliseconds(at, 'at'),
    kind: text(kind, 'kind'),
    message: text(message, 'message'),
  };
}

function checkedStall(stall: Stall): Stall {
  checkKeys(stall, 'stalls', STALL_KEYS);
  const { from, to, depth, margin = 0, period } = stall;
  return {
    from: milliseconds(from, 'from'),
    to: milliseconds(to, 'to'),
    depth: fraction(depth, 'depth'),
    margin: milliseconds(margin, 'margin'),
    ...(period !== undefined && { period: milliseconds(period, 'period') }),
  };
}

/** A module's answer, checked and bounded so that routing can trust it. */
export function checkedAssessment(answer: Assessment | undefined): Assessment {
  if (answer instanceof Promise) throw new AnswerError('assess', 'assess() must not be async');
  // `seen && { … }` is a natural way to say nothing.
  if (!answer) return {};
  checkKeys(answer, 'assess', ASSESSMENT_KEYS);
  const { forecast, stalls, model, penalty, anomalies, note, warnings } = answer;
  return {
    ...(forecast !== undefined && { forecast: checkedForecast(forecast) }),
    ...(stalls !== undefined && {
      stalls: list(stalls, 'stalls')
        .map(checkedStall)
        .sort((a, b) => a.from - b.from)
        .slice(0, MAX_ENTRIES),
    }),
    ...(model !== undefined && { model: text(model, 'model') }),
    ...(penalty !== undefined && { penalty: fraction(penalty, 'penalty') }),
    ...(anomalies !== undefined && {
      anomalies: list(anomalies, 'anomalies')
        .map(checkedAnomaly)
        .sort((a, b) => b.at - a.at)
        .slice(0, MAX_ENTRIES),
    }),
    ...(note !== undefined && { note: text(note, 'note') }),
    ...(warnings !== undefined && {
      warnings: list(warnings, 'warnings')
        .slice(0, MAX_ENTRIES)
        .map((warning) => text(warning, 'warnings')),
    }),
  };
}

export function checkedModule(module: Partial<HealthModule> | undefined): HealthModule {
  for (const method of ['observe', 'assess'] as const) {
    if (typeof module?.[method] === 'function') continue;
    throw new AnswerError('default', `its default export must return an object with ${method}()`);
  }
  return module as HealthModule;
}
