import { learnerMethod } from '../learner-method.js';
import { lofArimaBp } from './learner.js';

export default learnerMethod(lofArimaBp);
