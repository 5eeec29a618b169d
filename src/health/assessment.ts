import { type Anomaly, type Assessment, FORECAST_STEPS } from './module.js';

const MAX_ANOMALIES = 20;
const MAX_TEXT = 500;

function fraction(value: unknown, what: string): number {
  if (typeof value !== 'number' || !Number.isFinite(value)) {
    throw new Error(`its ${what} held ${String(value)}, where a finite number belongs`);
  }
  return Math.min(1, Math.max(0, value));
}

function text(value: unknown): string {
  return String(value).slice(0, MAX_TEXT);
}

function checkedForecast(forecast: ArrayLike<unknown>): number[] {
  if (forecast.length !== FORECAST_STEPS) {
    throw new Error(`its forecast must be an array of ${FORECAST_STEPS} numbers`);
  }
  return Array.from(forecast, (value) => fraction(value, 'forecast'));
}

function checkedAnomaly({ at, kind, message }: Anomaly): Anomaly {
  if (!Number.isFinite(at)) throw new Error('an anomaly needs `at`, in Unix milliseconds');
  return { at, kind: text(kind), message: text(message) };
}

/** A module's answer, clamped and bounded so that routing can trust it. Throws on nonsense. */
export function checkedAssessment(answer: Assessment | undefined): Assessment {
  if (answer instanceof Promise) throw new Error('assess() must not be async');
  const { forecast, model, penalty, anomalies, note } = answer ?? {};
  return {
    ...(forecast !== undefined && { forecast: checkedForecast(forecast) }),
    ...(model !== undefined && { model: text(model) }),
    ...(penalty !== undefined && { penalty: fraction(penalty, 'penalty') }),
    ...(anomalies !== undefined && {
      anomalies: anomalies
        .map(checkedAnomaly)
        .sort((a, b) => b.at - a.at)
        .slice(0, MAX_ANOMALIES),
    }),
    ...(note !== undefined && { note: text(note) }),
  };
}
