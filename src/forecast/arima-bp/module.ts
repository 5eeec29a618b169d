import { learnerModule } from '../learner-module.js';
import { arimaBp } from './learner.js';

export default learnerModule(arimaBp);
