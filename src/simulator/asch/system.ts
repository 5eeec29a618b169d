import { addressOf, DELEGATE_KEY, release, SIDE_CHAIN_ID, SIDE_CHAIN_NAME } from './network.js';
import { refuse, type Routes } from './route.js';

const REGISTRATION = {
  tid: SIDE_CHAIN_ID,
  name: SIDE_CHAIN_NAME,
  address: addressOf(SIDE_CHAIN_ID),
  desc: 'Medical records',
  link: 'http://127.0.0.1/records.zip',
  icon: 'http://127.0.0.1/records.png',
  unlockNumber: 3,
  _version_: 1,
};

export const systemRoutes: Routes = {
  'GET /api/loader/status': () => ({ loaded: true, blocksCount: 0 }),
  'GET /api/loader/status/sync': ({ node }) => ({
    syncing: node.faults.syncing ?? false,
    blocks: node.faults.syncing ? node.chain.main.height : 0,
    height: node.main.height,
  }),
  'GET /api/system': ({ node }) => {
    const { height } = node.main;
    return {
      os: 'linux',
      version: release(node).version,
      timestamp: node.now(),
      lastBlock: { height, timestamp: node.chain.main.timeOf(height), behind: node.slotsBehind() },
      ...(node.version === '1.3' && {
        systemLoad: { cores: 1, loadAverage: [0, 0, 0], freeMem: 1024, totalMem: 2048 },
      }),
    };
  },
  'GET /api/peers': ({ node }) => ({
    peers: [],
    ...{ '1.3': { totalCount: ['0'] }, '1.4': { count: 0 }, '1.5': {} }[node.version],
  }),
  'GET /api/peers/version': ({ node }) => release(node),
  'GET /api/delegates/count': () => ({ count: 101 }),
  'GET /api/delegates/forging/status': ({ node, query }) => ({
    enabled: node.forges('main') && query.get('publicKey') === DELEGATE_KEY,
  }),
  'POST /api/delegates/forging/enable': () => refuse('Forging is already enabled'),
  'POST /api/delegates/forging/disable': () => ({ address: addressOf(DELEGATE_KEY) }),
};

export const dappListRoutes: Routes = {
  'GET /api/dapps/installedIds': () => ({ ids: [SIDE_CHAIN_ID] }),
  'GET /api/dapps/launched': () => ({ launched: [SIDE_CHAIN_ID] }),
};

export const chainListRoutes: Routes = {
  'GET /api/chains/installedIds': ({ node }) => ({
    ids: [...node.otherSideChains, SIDE_CHAIN_NAME],
  }),
  'GET /api/v2/chains': () => ({ count: 1, chains: [REGISTRATION] }),
  'GET /api/v2/chains/:name': ({ parameter }) =>
    parameter === SIDE_CHAIN_NAME ? { chain: REGISTRATION } : refuse('Not found', 500),
};
