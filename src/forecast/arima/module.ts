import { learnerModule } from '../learner-module.js';
import { arima } from './learner.js';

export default learnerModule(arima);
