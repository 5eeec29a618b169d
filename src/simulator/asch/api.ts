import type { NodeState } from '../node-state.js';
import { accountRoutes, v2AccountRoutes } from './accounts.js';
import { blockRoutes, v2BlockRoutes } from './blocks.js';
import { magicOf, release, SIDE_CHAIN_ID, SIDE_CHAIN_NAME } from './network.js';
import { answerPeer } from './peer.js';
import {
  failure,
  fieldsOf,
  isClientRead,
  Refusal,
  router,
  STORAGE_ERROR,
  type Answer,
  type AschRequest,
  type Fields,
} from './route.js';
import { answerSideChain } from './side-chain.js';
import { chainListRoutes, dappListRoutes, systemRoutes } from './system.js';
import { transactionRoutes, v2TransactionRoutes } from './transactions.js';

const BODY_LIMIT = 8 * 2 ** 20;
const KNOWN_MODULE = /^\/api\/(accounts|blocks|delegates|loader|peers|transactions)(\/|$)/i;

const v1Routes = { ...blockRoutes, ...accountRoutes, ...transactionRoutes, ...systemRoutes };
const v2Routes = { ...v2BlockRoutes, ...v2AccountRoutes, ...v2TransactionRoutes };
const NAME_OR_ID = `(?:${SIDE_CHAIN_NAME}|${SIDE_CHAIN_ID})`;

const BEFORE_1_4 = {
  findHandler: router({ ...v1Routes, ...dappListRoutes }),
  sidePrefix: new RegExp(`^/api/dapps/(?:${SIDE_CHAIN_ID}|default)(?=/)`, 'i'),
};
const FROM_1_4 = {
  findHandler: router({ ...v1Routes, ...v2Routes, ...chainListRoutes }),
  sidePrefix: new RegExp(`^/api/(?:(?:chains|dapps)/${NAME_OR_ID}|chains/default)(?=/)`, 'i'),
};

/** The part of a path after any spelling of the side chain's prefix. */
export function sideChainPath(node: NodeState, path: string): string | undefined {
  const other = node.otherSideChains.find((name) => path.startsWith(`/api/chains/${name}/`));
  if (other) return path.slice(`/api/chains/${other}`.length);
  const prefix = (node.version === '1.3' ? BEFORE_1_4 : FROM_1_4).sidePrefix.exec(path);
  return prefix ? path.slice(prefix[0].length) : undefined;
}

function parseBody({ body, headers }: AschRequest): Fields {
  if (body === '') return {};
  if (body.length > BODY_LIMIT) throw new Error('request entity too large');
  return headers['content-type']?.includes('urlencoded')
    ? Object.fromEntries(new URLSearchParams(body))
    : fieldsOf(JSON.parse(body));
}

function methodOf({ method, headers }: AschRequest): string {
  if (method === 'HEAD') return 'GET';
  const override = headers['x-http-method-override'];
  return method === 'POST' && typeof override === 'string' ? override : method;
}

function route(node: NodeState, request: AschRequest): Answer {
  const { path, query } = request;
  const call = { node, query, body: parseBody(request) };
  if (!path.includes('/api/') && !path.includes('/peer/')) {
    return { status: 302, body: 'Found. Redirecting to /', headers: ['location', '/'] };
  }
  if (node.faults.booting) return failure(500, 'Blockchain is loading');
  if (path.startsWith('/peer/')) {
    const headers = ['os', 'linux', 'version', release(node).version, 'magic', magicOf(node)];
    return { ...answerPeer(request, call), headers };
  }
  const method = methodOf(request);
  const notFound = { status: 404, body: `Cannot ${method} ${path}\n` };
  const sidePath = sideChainPath(node, path);
  if (sidePath !== undefined) return answerSideChain(method, sidePath, call) ?? notFound;

  if (node.faults.storageError && isClientRead(method, path)) return failure(500, STORAGE_ERROR);
  const handle = (node.version === '1.3' ? BEFORE_1_4 : FROM_1_4).findHandler(method, path);
  if (handle) return { status: 200, body: { success: true, ...handle(call) } };
  return KNOWN_MODULE.test(path) ? failure(500, 'API endpoint not found') : notFound;
}

/** What an Asch node in this state says to a request. */
export function answerAsch(node: NodeState, request: AschRequest): Answer {
  if (request.path === '/') return failure(500, 'Error: Failed to lookup view "index.html"');
  try {
    return route(node, request);
  } catch (error) {
    if (error instanceof Refusal) return failure(error.status, error.message);
    return failure(500, String(error));
  }
}
