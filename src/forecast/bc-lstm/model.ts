import { framedModel } from './framed-model.js';
import { network } from './network.js';

export default framedModel('bc-lstm', network, 6);
