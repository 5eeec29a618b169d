import type { Chain } from '../adapter.js';
import { jsonAnswer } from '../answer.js';
import { canonicalJson } from '../jsonrpc/canonical.js';
import { viewOf } from '../jsonrpc/json-text.js';
import { classify } from './classify.js';
import { judge, judgeStart } from './judge.js';
import { options } from './options.js';
import { RestProber } from './prober.js';

/** Any chain with a JSON API over HTTP, described by its pool's config. */
export const rest: Chain<typeof options> = {
  blockTime: 10_000,
  options,
  historyKinds: ['blocks', 'state'],
  create({ routes, options }) {
    const prober = new RestProber(options);
    const errorBody = JSON.stringify(options.errorBody);
    return {
      finalityDepth: options.finalityDepth,
      writes: options.probes.transaction && { find: (node, _, id) => prober.find(node, id) },
      identify: (node) => prober.identify(node),
      head: (node, _, known) => prober.head(node, known),
      blockId: (node, _, height) => prober.blockId(node, height),
      checkCapability: (node, capability, head) => prober.check(node, capability, head),
      classify: (request) => classify(request, routes, options),
      judge: (call, answer) => judge(call, answer, options),
      judgeStart: (call, start) => judgeStart(call, start, options),
      comparable: (_, { status, body }) => `${status} ${canonicalJson(viewOf(body))}`,
      refuse: ({ status, message }) =>
        jsonAnswer(
          status,
          JSON.parse(errorBody, (_, value: unknown) =>
            typeof value === 'string' ? value.replaceAll('{message}', () => message) : value,
          ),
        ),
    };
  },
};
