import { Piscina } from 'piscina';
import { z } from 'zod';
import { builtFile } from '../built-file.js';
import { systemClock } from '../clock.js';
import { duration } from '../config/values.js';
import { UserError } from '../errors.js';
import type { CreateHealthModule } from '../health/module.js';
import { useBackend } from '../neural/backend.js';
import type { TrainingSet } from './detection/learn.js';
import type { LogModel } from './detection/model.js';
import { FleetWatch } from './live/fleet-watch.js';

const optionsSchema = z.strictObject({
  observeOnly: z.boolean().default(false),
  learnFor: duration.prefault('5m'),
});

/** The `tcn-log` detector. It trains on a thread of its own, at low priority, one log at a time. */
const createLogDetector: CreateHealthModule = async (context) => {
  const options = optionsSchema.safeParse(context.options);
  if (!options.success) throw new UserError(`tcn-log options: ${z.prettifyError(options.error)}`);
  await useBackend();
  const trainer = new Piscina<TrainingSet, LogModel>({
    filename: builtFile('src/logs/live/train-worker.js'),
    minThreads: 0,
    maxThreads: 1,
    idleTimeout: 10_000,
    niceIncrement: 10,
  });
  const watch = new FleetWatch(systemClock, {
    storage: context,
    train: (trainingSet) => trainer.run(trainingSet),
    learnForMs: options.data.learnFor,
    observeOnly: options.data.observeOnly,
  });
  return Object.assign(watch, { close: () => trainer.destroy() });
};

export default createLogDetector;
