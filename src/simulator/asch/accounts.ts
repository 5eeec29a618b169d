import { randomUUID } from 'node:crypto';
import { digest } from '../chain/digest.js';
import type { NodeState } from '../node-state.js';
import { addressOf, aschTime, keysOf, release } from './network.js';
import { requiredText, type Fields, type Routes } from './route.js';

/** What an address has received. Senders are never short of funds. */
function balanceOf(node: NodeState, address: string): number {
  return node.main
    .confirmedNaming(address)
    .reduce((sum, { args }) => (args[1] === address ? sum + Number(args[0]) : sum), 0);
}

function tipAndVersion(node: NodeState): Fields {
  const { height } = node.main;
  const timestamp = aschTime(node.chain.main.timeOf(height));
  return { latestBlock: { height, timestamp }, version: release(node) };
}

function account(node: NodeState, address: string, publicKey?: string): Fields {
  const balance = balanceOf(node, address);
  return {
    account: {
      address,
      unconfirmedBalance: balance,
      balance,
      secondPublicKey: '',
      lockHeight: 0,
      publicKey,
      ...(node.version === '1.3' && {
        unconfirmedSignature: false,
        secondSignature: false,
        multisignatures: [],
        u_multisignatures: [],
      }),
    },
    ...tipAndVersion(node),
  };
}

export const accountRoutes: Routes = {
  'GET /api/accounts': ({ node, query }) =>
    account(node, requiredText(query.get('address'), 'address')),
  'GET /api/accounts/getBalance': ({ node, query }) => {
    const balance = balanceOf(node, requiredText(query.get('address'), 'address'));
    return { balance, unconfirmedBalance: balance };
  },
  'GET /api/accounts/new': () => {
    const secret = randomUUID();
    return { secret, privateKey: digest('private', secret), ...keysOf(secret) };
  },
  'POST /api/accounts/open': ({ node, body }) => {
    const { address, publicKey } = keysOf(requiredText(body.secret, 'secret'));
    const opened = account(node, address, publicKey);
    return node.version === '1.3' ? { account: opened.account } : opened;
  },
  'POST /api/accounts/open2': ({ node, body }) => {
    const publicKey = requiredText(body.publicKey, 'publicKey');
    return account(node, addressOf(publicKey), publicKey);
  },
  'POST /api/accounts/generatePublicKey': ({ body }) => ({
    publicKey: keysOf(requiredText(body.secret, 'secret')).publicKey,
  }),
};

export const v2AccountRoutes: Routes = {
  'GET /api/v2/accounts/:address': ({ node, parameter: address }) => {
    const xas = balanceOf(node, address);
    const found = xas > 0 ? { address, name: null, xas, lockHeight: 0 } : undefined;
    return { account: found, unconfirmedAccount: found ?? null, ...tipAndVersion(node) };
  },
  'GET /api/v2/balances/:address': () => ({ count: 0, balances: [] }),
};
