import type { Chain } from './adapter.js';
import { asch } from './asch/asch.js';
import { bitcoin } from './bitcoin/bitcoin.js';
import { evm } from './evm/evm.js';
import { rest } from './rest/rest.js';

export const chains: Readonly<Record<string, Chain>> = { asch, evm, bitcoin, rest };
