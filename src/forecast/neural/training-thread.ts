import { loadModel } from '../registry.js';
import type { NeuralModel } from './neural-model.js';
import { runTrainingJob, type TrainingJob, type TrainingOutcome } from './training-job.js';

/** The entry point of every training thread. A network cannot be sent here, so it is looked up. */
export default async function train(job: TrainingJob): Promise<TrainingOutcome> {
  const { network } = (await loadModel(job.model)) as NeuralModel;
  return runTrainingJob(network, job);
}
