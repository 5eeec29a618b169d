import { learnerMethod } from '../learner-method.js';
import { arimaBp } from './learner.js';

export default learnerMethod(arimaBp);
