import { createHash } from 'node:crypto';
import { UserError } from '../../../errors.js';
import { FORECAST_STEPS, type CreateHealthModule } from '../../../health/module.js';
import { useBackend } from '../../../neural/backend.js';
import { readModelFile } from '../../model-file.js';
import type { ModelOptions } from '../../model.js';
import { lofArimaBp } from '../../models/lof-arima-bp.js';
import { readOptions } from '../../options.js';
import { parseTrainedNetwork } from '../network-forecaster.js';
import type { TrainableNetwork } from '../trainer.js';
import { LiveForecaster } from './live-forecaster.js';
import { LIVE_TRAINING, liveOptions } from '../options.js';
import { SavedVersions } from './saved-versions.js';

async function readSupplied(path: string, expectedName: string): Promise<Uint8Array> {
  const { name, target, stepMs, horizon, state } = await readModelFile(path);
  if (name !== expectedName) {
    throw new UserError(`${path} holds a ${name} model, and the forecaster is ${expectedName}.`);
  }
  if (target !== 'residual' || stepMs !== 1000 || horizon < FORECAST_STEPS) {
    throw new UserError(
      `${path} forecasts ${target} for ${horizon} steps of ${stepMs / 1000} s. ` +
        `The balancer needs residual for at least ${FORECAST_STEPS} steps of 1 s.`,
    );
  }
  // A damaged file is refused at the start, not when the first node is served.
  parseTrainedNetwork(state);
  return state;
}

/** Makes a neural model into a health module. `defaults` are its own options for live use. */
export function neuralModule(
  model: TrainableNetwork,
  defaults: ModelOptions = {},
): CreateHealthModule {
  return async (context) => {
    const options = readOptions(liveOptions, context.options);
    const trainingOptions = { ...LIVE_TRAINING, ...defaults, ...context.options };
    model.checkOptions(trainingOptions);
    await useBackend();
    const supplied = options.model ? await readSupplied(options.model, model.name) : undefined;
    const origin = createHash('sha256')
      .update(JSON.stringify(Object.entries(context.options).sort()))
      .update(supplied ?? '')
      .digest('base64');
    const standIn = await lofArimaBp.createModule({ ...context, options: {} });
    const versions = new SavedVersions(context, origin);
    const parts = { model, context, options, trainingOptions, versions, standIn, supplied };
    return new LiveForecaster(parts);
  };
}
