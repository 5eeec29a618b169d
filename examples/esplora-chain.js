// A chain adapter for Esplora, the HTTP API in front of Bitcoin nodes:
// https://github.com/Blockstream/esplora/blob/master/API.md. It is served by esplora-balancer.js.

/** @import { Call, Chain, ChainRequest, NodeClient } from 'chainvane' */
import { findRule, isAmbiguous, MAIN, normalizePath, refusals, textOf } from 'chainvane';

/**
 * A probe's text, or undefined when the node has no such thing. A throw marks the node as down.
 * @param {NodeClient} node
 * @param {string} path
 */
async function ask(node, path) {
  const answer = await node.get(path);
  if (answer.status === 404) return undefined;
  if (answer.status !== 200) throw new Error(`A probe got HTTP ${answer.status}`);
  return textOf(answer);
}

/**
 * `route` goes into metrics and the audit log, so it is a fixed word and never the path.
 * @param {ChainRequest} request
 * @param {string} path
 * @returns {Pick<Call, 'kind' | 'route' | 'height' | 'fixed'>}
 */
function describe({ method }, path) {
  if (method === 'POST' && path === '/tx') return { kind: 'signed-write', route: 'broadcast' };
  if (method !== 'GET' && method !== 'HEAD') return { kind: 'denied', route: 'other' };
  if (/^\/mempool(\/|$)/.test(path)) return { kind: 'pending', route: 'mempool' };
  const height = /^\/block-height\/(\d+)$/.exec(path)?.[1];
  if (height) return { kind: 'read', route: 'block-height', height: Number(height), fixed: true };
  return { kind: 'read', route: 'read' };
}

/** @type {Chain} */
export const esplora = {
  blockTime: 600_000,
  options: {},
  create: ({ routes }) => ({
    finalityDepth: 6,
    // Blocks are mined, so an hour without one is no halt.
    hasRandomGaps: true,

    // The first block tells one network from another.
    identify: async (node) => ({ network: await ask(node, '/block-height/0') }),

    async head(node) {
      const [tip] = JSON.parse((await ask(node, '/blocks')) ?? '[]');
      if (!tip) throw new Error('The node lists no blocks');
      const { height, id, previousblockhash, timestamp } = tip;
      return { height, id, parentId: previousblockhash ?? undefined, time: timestamp * 1000 };
    },

    blockId: (node, _ledger, height) => ask(node, `/block-height/${height}`),

    classify(request) {
      const path = normalizePath(request.url);
      if (path === undefined || isAmbiguous(request.url)) return refusals.badPath;
      const call = { ...describe(request, path), ledger: MAIN, names: [path], request };
      const denied = findRule(routes, request.method, call.names)?.kind === 'deny';
      return denied ? { ...call, kind: 'denied' } : call;
    },

    judge(_call, { status }) {
      if (status === 404) return { outcome: 'not-found' };
      if (status >= 500) return { outcome: 'node-fault' };
      return { outcome: status >= 400 ? 'caller-fault' : 'good' };
    },

    refuse: ({ status, message }) => ({
      status,
      headers: ['content-type', 'text/plain'],
      body: Buffer.from(message),
    }),
  }),
};
