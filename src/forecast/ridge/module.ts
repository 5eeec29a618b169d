import { learnerModule } from '../learner-module.js';
import { ridge } from './learner.js';

export default learnerModule(ridge);
