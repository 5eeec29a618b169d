import { neuralModule } from '../neural/live/neural-module.js';
import model from './model.js';

export default neuralModule(model);
