import { RoutePattern } from '../../config/route-rules.js';
import type { CallKind } from '../call.js';
import { queryOf } from '../normalize-path.js';
import { toHeight } from '../to-height.js';

export interface Route {
  /** Method and pattern, as shown in metrics. */
  readonly label: string;
  readonly kind: CallKind;
  /** Every caller gets the same answer at the same height. */
  readonly shared?: boolean;
  /** The answer does not change as blocks are added above the one that it names. */
  readonly fixed?: boolean;
  /** The body's `height` is the ledger's height. */
  readonly isHeight?: boolean;
  /** A refusal may come after part of the work was done. */
  readonly partial?: boolean;
  /** Honest nodes at one block give the same answer, apart from what `comparable` leaves out. */
  readonly deterministic?: boolean;
  /** It shows transactions as they were sent, and so whatever the application's routes guard. */
  readonly isRaw?: boolean;
  readonly height?: (path: string, url: string) => number | undefined;
  readonly transaction?: (path: string, url: string) => string | undefined;
}

const lastSegment = (path: string): string => path.slice(path.lastIndexOf('/') + 1);
const parameter = (url: string, name: string): string | undefined =>
  queryOf(url).get(name) ?? undefined;

const heightInQuery: Route['height'] = (_, url) => toHeight(parameter(url, 'height'));
const idInQuery: Route['transaction'] = (_, url) => parameter(url, 'id');

type Traits = Omit<Route, 'label' | 'kind'>;
const of = (kind: CallKind, labels: string[], traits: Traits = {}): Route[] =>
  labels.map((label) => ({ label, kind, ...traits }));

/** Finds a route by its normalised path. Exact paths win, and then the first pattern. */
export class RouteTable {
  private readonly exact = new Map<string, Map<string, Route>>();
  private readonly patterns: [RoutePattern, Route][] = [];

  constructor(routes: Route[]) {
    for (const route of routes) {
      const [method = '', path] = route.label.split(' ');
      if (path === undefined || /[:*]/.test(path)) {
        this.patterns.push([new RoutePattern(route.label), route]);
      } else {
        const paths = this.exact.get(method) ?? new Map<string, Route>();
        this.exact.set(method, paths.set(path.toLowerCase(), route));
      }
    }
  }

  find(method: string, path: string): Route | undefined {
    const exact = this.exact.get(method === 'HEAD' ? 'GET' : method)?.get(path);
    if (exact) return exact;
    const names = [path];
    return this.patterns.find(([pattern]) => pattern.matches(method, names))?.[1];
  }
}

const PUBLIC: Traits = { shared: true, deterministic: true };

export const mainRoutes = new RouteTable([
  ...of('read', ['GET /api/blocks/getHeight', 'GET /api/blocks/getStatus'], {
    shared: true,
    isHeight: true,
  }),
  // The v1 routes carry `confirmations`, which changes with every block.
  ...of(
    'read',
    ['GET /api/blocks', 'GET /api/blocks/get', 'GET /api/blocks/full', 'GET /api/v2/transactions'],
    { ...PUBLIC, height: heightInQuery },
  ),
  ...of('read', ['GET /api/transactions/get'], { ...PUBLIC, transaction: idInQuery }),
  ...of('read', ['GET /api/v2/blocks/:block'], {
    ...PUBLIC,
    fixed: true,
    height: (path) => toHeight(lastSegment(path)),
  }),
  ...of('read', ['GET /api/v2/transactions/:id'], { ...PUBLIC, transaction: lastSegment }),
  ...of(
    'read',
    [
      'GET /api/transactions',
      'GET /api/v2/blocks',
      'GET /api/v2/transfers',
      'GET /api/v2/chains',
      'GET /api/v2/chains/:name',
    ],
    PUBLIC,
  ),
  ...of('read', ['GET /api/blocks/totalsupply', 'GET /api/delegates', 'GET /api/delegates/count'], {
    shared: true,
  }),
  ...of('read', ['GET /api/loader/status/sync', 'GET /peer/height', 'POST /peer/getHeight'], {
    isHeight: true,
  }),
  // Accounts show unconfirmed balances, and `new` makes a private key: none may be shared.
  ...of('read', ['GET /api/accounts/getBalance', 'GET /api/v2/accounts/:address'], {
    deterministic: true,
  }),
  ...of('read', [
    'GET /api/accounts',
    'GET /api/accounts/new',
    'GET /api/dapps/balances/*',
    'GET /api/v2/balances/:address',
    'GET /api/system',
    'GET /api/loader/status',
    'POST /api/accounts/open',
    'POST /api/accounts/open2',
    'POST /api/accounts/generatePublicKey',
    'POST /api/v2/contracts/:name/constant/:method',
    'GET /peer/blocks',
    'POST /peer/newBlock',
    'POST /peer/commonBlock',
    'POST /peer/blocks',
  ]),
  ...of('pending', ['GET /api/transactions/unconfirmed/get'], { transaction: idInQuery }),
  ...of('pending', [
    'GET /api/transactions/unconfirmed',
    'GET /peer/transactions',
    'GET /peer/signatures',
    'POST /peer/getUnconfirmedTransactions',
  ]),
  ...of('signed-write', ['POST /peer/transactions', 'POST /peer/signatures']),
  ...of('signed-write', ['PUT /api/transactions/batch'], { partial: true }),
  ...of('timeless', ['OPTIONS /peer/transactions']),
  ...of('write', ['PUT /api/transactions', 'PUT /api/uia/transfers']),
  // A node trusts the balancer's address for forging, and any client could then crash it.
  // The rest of /peer is consensus traffic, and tunnels that would evade rules on paths. 1.3's
  // `/peer/blocks/common` also puts its query into SQL unescaped.
  ...of('denied', [
    '/api/delegates/forging/*',
    '/api/dapps/install',
    '/api/dapps/uninstall',
    '/api/dapps/launch',
    '/api/dapps/stop',
    '/peer/*',
  ]),
]);

const RAW: Traits = { isRaw: true, deterministic: true };

/** Paths are relative to the side chain's prefix. Anything else is the application's own. */
export const sideRoutes = new RouteTable([
  ...of('read', ['GET /blocks/height'], { shared: true, isHeight: true }),
  ...of('read', ['GET /blocks'], {
    deterministic: true,
    height: (_, url) => {
      const offset = toHeight(parameter(url, 'offset'));
      return offset === undefined ? undefined : offset + 1;
    },
  }),
  ...of('read', ['GET /transactions/:id'], { ...RAW, transaction: lastSegment }),
  ...of('read', ['GET /blocks/after', 'GET /transactions', 'GET /transfers'], RAW),
  ...of('read', [
    'GET /accounts/:address',
    'GET /balances/:address',
    'GET /contracts',
    'POST /login',
  ]),
  // Its `ids` go into a query builder as they are, so it can be made to tell of any table.
  ...of('read', ['GET /blocks/common'], { isRaw: true }),
  ...of('pending', ['GET /transactions/unconfirmed'], { isRaw: true }),
  ...of('signed-write', ['PUT /transactions/signed']),
  ...of('write', ['PUT /transactions/unsigned']),
  ...of('denied', ['POST /message', 'POST /blocks/votes']),
]);
