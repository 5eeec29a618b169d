import { REHEARSAL_STEPS } from '../learner-method.js';
import type { Forecaster, ForecastMethod, Series } from '../model.js';
import { readOptions } from '../options.js';
import { loadModel } from '../registry.js';
import { Blend } from './blend.js';
import { autoOptions } from './options.js';

const auto: ForecastMethod = {
  async fit(training, settings) {
    const { candidates } = readOptions(autoOptions, settings.options);
    const rivals: Forecaster[] = [];
    for (const [index, name] of candidates.entries()) {
      const onProgress = (done: number): void =>
        settings.onProgress?.((index + done) / candidates.length, name);
      rivals.push(await (await loadModel(name)).fit(training, { ...settings, onProgress }));
    }
    return {
      forecast: (series, origins) => blendForecasts(rivals, series, origins, settings.horizon),
      dispose: () => rivals.forEach((rival) => rival.dispose?.()),
    };
  },
};

export default auto;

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
