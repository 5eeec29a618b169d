import type { PoolConfig } from '../../../src/config/pool-schema.js';
import type { Random } from '../../../src/random.js';
import { headroom } from './headroom.js';
import { leastLatency } from './least-latency.js';
import type { Policy } from './policy.js';
import { residualShare } from './residual-share.js';

type CreatePolicy = (random: Random) => Policy;

export const policies: Record<PoolConfig['policy'], CreatePolicy> = {
  headroom,
  'residual-share': residualShare,
  'least-latency': leastLatency,
};
