import { learnerMethod } from '../learner-method.js';
import { analogue } from './learner.js';

export default learnerMethod(analogue);
