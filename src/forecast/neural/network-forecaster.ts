import { z } from 'zod';
import { UserError } from '../../errors.js';
import { evaluate } from '../../neural/evaluate.js';
import type { Layer } from '../../neural/layers.js';
import { Parameters } from '../../neural/parameters.js';
import { weightsFromText, weightsToText } from '../../neural/weights-text.js';
import { parseJson } from '../../parse-json.js';
import type { FittedModel, Series } from '../model.js';
import { blueprintSchema, type Blueprint } from './blueprint.js';
import { Windows } from './windows.js';

/** Builds the layer from `[frames, batch, frameWidth, inputs]` to `[batch, outputs]`. */
export type BuildNetwork = (parameters: Parameters, blueprint: Blueprint) => Layer;

export interface TrainedNetwork {
  readonly blueprint: Blueprint;
  readonly weights: Float32Array;
  /** Mean absolute error on the validation data, in the target's units. */
  readonly expectedError: number;
  readonly summary: string;
}

/** Raise it whenever the same weights would come to mean something else. */
const FORMAT = 1;
const BATCH_SIZE = 128;

const savedSchema = z.object({
  format: z.literal(FORMAT),
  blueprint: blueprintSchema,
  weights: z.string(),
  expectedError: z.number(),
  summary: z.string(),
});

export function forecastWith(
  network: Layer,
  windows: Windows,
  origins: readonly number[],
): Float64Array[] {
  const forecasts: Float64Array[] = [];
  for (let start = 0; start < origins.length; start += BATCH_SIZE) {
    const batch = origins.slice(start, start + BATCH_SIZE);
    const outputs = evaluate(() => network(windows.inputs(batch)));
    const size = outputs.length / batch.length;
    batch.forEach((origin, i) => {
      forecasts.push(windows.forecast(origin, outputs.subarray(i * size, (i + 1) * size)));
    });
  }
  return forecasts;
}

export class NetworkForecaster implements FittedModel {
  private readonly parameters = new Parameters(0);
  private readonly network: Layer;
  readonly summary: string;

  constructor(
    build: BuildNetwork,
    readonly trained: TrainedNetwork,
  ) {
    this.summary = trained.summary;
    this.network = build(this.parameters, trained.blueprint);
    try {
      this.parameters.write(trained.weights);
    } catch (error) {
      this.dispose();
      throw error;
    }
  }

  forecast(series: Series, origins: readonly number[]): Float64Array[] {
    return forecastWith(this.network, new Windows(this.trained.blueprint, series), origins);
  }

  save(): Uint8Array {
    const weights = weightsToText(this.trained.weights);
    return Buffer.from(JSON.stringify({ format: FORMAT, ...this.trained, weights }));
  }

  dispose(): void {
    this.parameters.dispose();
  }
}

export function parseTrainedNetwork(saved: Uint8Array): TrainedNetwork {
  const parsed = parseJson(savedSchema, new TextDecoder().decode(saved));
  if (!parsed) {
    throw new UserError('The saved model is damaged, or from another version. Train it again.');
  }
  const { blueprint, expectedError, summary } = parsed;
  return { blueprint, expectedError, summary, weights: weightsFromText(parsed.weights) };
}
