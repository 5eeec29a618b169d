import { trainingJob } from '../neural/training-job.js';
import { network } from './network.js';

export default trainingJob(network);
