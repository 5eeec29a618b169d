import { learnerModule } from '../learner-module.js';
import { lofArimaBp } from './learner.js';

export default learnerModule(lofArimaBp);
