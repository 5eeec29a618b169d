import type { PoolConfig } from '../../../src/config/pool-schema.js';
import type { Random } from '../../../src/random.js';
import type { LoadWeights } from '../../../src/residual-load.js';
import { headroom } from './headroom.js';
import { leastLatency } from './least-latency.js';
import type { Policy } from './policy.js';
import { residualShare } from './residual-share.js';

type CreatePolicy = (random: Random, weights: LoadWeights) => Policy;

export const policies: Record<PoolConfig['policy'], CreatePolicy> = {
  headroom,
  'residual-share': residualShare,
  'least-latency': leastLatency,
};
