import type { Chain } from './adapter.js';
import { asch } from './asch/asch.js';

export const chains: Readonly<Record<string, Chain>> = { asch };
