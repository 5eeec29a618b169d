import { learnerModule } from '../learner-module.js';
import { analogue } from './learner.js';

export default learnerModule(analogue);
