import { z } from 'zod';
import { MAIN, type Chain } from '../adapter.js';
import { jsonAnswer } from '../answer.js';
import { classify } from './classify.js';
import { comparable } from './comparable.js';
import { judge, judgeStart } from './judge.js';
import { MainForgers } from './main-forgers.js';
import { AschNetwork } from './network.js';
import { AschProber } from './prober.js';

const options = {
  sideChains: z
    .array(z.string().regex(/^(?!main$)[\w.-]+$/, 'give a name or a registration id, not "main"'))
    .optional()
    .describe('The side chains to serve. Discovered from the nodes when left out.'),
  magic: z
    .string({ error: 'write the magic in quotes, such as "594fe0f3"' })
    .regex(/^\w{1,8}$/, 'copy "magic" from a node\'s config.json, such as "594fe0f3"')
    .optional()
    .describe(
      "The `magic` in the nodes' config.json. Needed if it is not Asch's own, and on 1.4 for `/peer` requests to be passed on as they are.",
    ),
};

/** A shorter side chain cannot find a block in common with its peer. */
const SHORTEST_THAT_SYNCS = 5;

function adviseStuck(ledger: string, height: number): string {
  if (ledger === MAIN)
    return 'Check peers.list in its config.json, and its clock. Then restart it.';
  return height < SHORTEST_THAT_SYNCS
    ? `Stop it, and copy the forger's blockchain.db into its ${ledger} folder: so short a side chain cannot sync.`
    : `In the config.json of its ${ledger} folder, make the forger the first of peers (on 1.4, with its HTTP port plus one). Then restart it.`;
}

/** Asch 1.3, 1.4 and 1.5. */
export const asch: Chain<typeof options> = {
  blockTime: 10_000,
  options,
  create({ blockTime, routes, options: { sideChains, magic }, feed, clock, ...settings }) {
    const network = new AschNetwork({ network: settings.network, magic, sideChains }, feed, clock);
    const mainForgers = new MainForgers();
    const prober = new AschProber(network, mainForgers, blockTime, clock);
    const surroundings = { network, mainForgers };
    return {
      // A node drops at most four of its own blocks to follow a longer peer.
      finalityDepth: 5,
      writes: prober,
      identify: (node) => prober.identify(node),
      head: (node, ledger, known) => prober.head(node, ledger, known),
      blockId: (node, ledger, height) => prober.blockId(node, ledger, height),
      writeRole: (node, ledger, head) => prober.writeRole(node, ledger, head),
      pooled: (node, ledger) => prober.pooled(node, ledger),
      adviseStuck,
      classify: (request) => classify(request, surroundings, routes),
      judge,
      judgeStart,
      comparable,
      refuse: ({ code, status, message }) =>
        code === 'session-gone'
          ? jsonAnswer(400, { code: 1, message: 'Session ID unknown' })
          : jsonAnswer(status, { success: false, error: message }),
    };
  },
};
