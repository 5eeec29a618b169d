import { learnerMethod } from '../learner-method.js';
import { arima } from './learner.js';

export default learnerMethod(arima);
