import { learn, type TrainingSet } from '../detection/learn.js';
import type { LogModel } from '../detection/model.js';

export default (trainingSet: TrainingSet): Promise<LogModel> => learn(trainingSet);
