import { learnerModule } from '../learner-module.js';
import { lastValue } from './learner.js';

export default learnerModule(lastValue);
