import { framedModel } from '../bc-lstm/framed-model.js';
import { network } from './network.js';

/** The baseline for BC-LSTM, which differs from it in the network alone. */
export default framedModel('lstm', network, 16);
