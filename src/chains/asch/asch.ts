import { z } from 'zod';
import type { Chain } from '../adapter.js';
import { jsonAnswer } from '../answer.js';
import { classify } from './classify.js';
import { judge } from './judge.js';
import { AschProber } from './prober.js';
import { SideChains } from './side-chains.js';

const options = {
  sideChains: z
    .array(z.string().regex(/^(?!main$)[\w.-]+$/, 'give a name or a registration id, not "main"'))
    .optional()
    .describe('The side chains to serve. Discovered from the nodes when left out.'),
};

/** Asch 1.3, 1.4 and 1.5. */
export const asch: Chain<typeof options> = {
  blockTime: 10_000,
  options,
  create({ blockTime, routes, options }) {
    const sideChains = new SideChains(options.sideChains);
    const prober = new AschProber(blockTime, sideChains);
    return {
      // A node drops at most four of its own blocks to follow a longer peer.
      finalityDepth: 5,
      identify: (node) => prober.identify(node),
      head: (node, ledger, known) => prober.head(node, ledger, known),
      blockId: (node, ledger, height) => prober.blockId(node, ledger, height),
      classify: (request) => classify(request, sideChains, routes),
      judge,
      refuse: ({ code, status, message }) =>
        code === 'session-gone'
          ? jsonAnswer(400, { code: 1, message: 'Session ID unknown' })
          : jsonAnswer(status, { success: false, error: message }),
    };
  },
};
