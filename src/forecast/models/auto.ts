import { z } from 'zod';
import { systemClock } from '../../clock.js';
import { suggest } from '../../config/suggest.js';
import { UserError } from '../../errors.js';
import { Blend } from '../blend.js';
import { Ensemble, type Candidate } from '../ensemble.js';
import { REHEARSAL_STEPS } from '../learner-model.js';
import type { Forecaster, Model, Series } from '../model.js';
import { readOptions } from '../options.js';

const names = z.array(
  z.string().refine((name) => name !== 'auto', 'auto cannot be its own candidate'),
);

export const autoOptions = z.object({
  candidates: z
    .preprocess(
      (value) => (typeof value === 'string' ? value.split(/\s*,\s*/) : value),
      names.min(1),
    )
    .default(['last-value', 'arima', 'lof-arima-bp', 'ridge', 'analogue']),
  /** The share of one core that all nodes together may use. */
  cpuBudget: z.number().positive().max(1).default(0.3),
});

/** Blends other models by their recent errors. The registry hands itself in, to avoid a cycle. */
export function autoOver(load: (name: string) => Promise<Model>, known: string[]): Model {
  const loadCandidate = (name: string): Promise<Model> => {
    if (known.includes(name)) return load(name);
    throw new UserError(`auto has no candidate "${name}". ${suggest(name, known)}`);
  };
  return {
    async fit(training, settings) {
      const { candidates } = readOptions(autoOptions, settings.options);
      const rivals: Forecaster[] = [];
      for (const [index, name] of candidates.entries()) {
        const onProgress = (done: number): void =>
          settings.onProgress?.((index + done) / candidates.length, name);
        rivals.push(await (await loadCandidate(name)).fit(training, { ...settings, onProgress }));
      }
      return {
        forecast: (series, origins) => blendForecasts(rivals, series, origins, settings.horizon),
        dispose: () => rivals.forEach((rival) => rival.dispose?.()),
      };
    },

    async createModule(context) {
      const { candidates: names, cpuBudget } = readOptions(autoOptions, context.options);
      const candidates: Candidate[] = [];
      for (const name of names) {
        const model = await loadCandidate(name);
        const module = await model.createModule({
          ...context,
          load: (key) => context.load(`${name}/${key}`),
          save: (key, state) => context.save(`${name}/${key}`, state),
        });
        candidates.push({ name, module });
      }
      return new Ensemble(candidates, cpuBudget, systemClock);
    },
  };
}

async function blendForecasts(
  rivals: readonly Forecaster[],
  series: Series,
  origins: readonly number[],
  horizon: number,
): Promise<Float64Array[]> {
  const first = Math.max(1, origins[0]! - REHEARSAL_STEPS);
  const every = Array.from({ length: origins.at(-1)! - first + 1 }, (_, i) => first + i);
  const byRival: Float64Array[][] = [];
  for (const rival of rivals) byRival.push(await rival.forecast(series, every));

  const blend = new Blend(rivals.length, horizon);
  const blended = every.map((origin, i) => {
    blend.observe(series.target[origin - 1]!);
    return blend.combine(byRival.map((forecasts) => forecasts[i]!));
  });
  return origins.map((origin) => blended[origin - first]!);
}
