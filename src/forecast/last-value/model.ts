import { learnerMethod } from '../learner-method.js';
import { lastValue } from './learner.js';

export default learnerMethod(lastValue);
