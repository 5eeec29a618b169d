import { learnerMethod } from '../learner-method.js';
import { ridge } from './learner.js';

export default learnerMethod(ridge);
