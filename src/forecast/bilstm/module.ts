import { neuralModule } from '../neural/live/neural-module.js';
import model from './model.js';

/** Every node has a search of its own, so the swarm is smaller than in a backtest. */
export default neuralModule(model, { particles: 3, rounds: 2 });
