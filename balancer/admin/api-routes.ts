import { jsonAnswer, type Answer } from '../../src/chains/answer.js';
import { AdminError, type AdminRoute } from './admin-route.js';
import type { AdminHost } from './host.js';
import { drain, markNormal, resetHeight, undrain, type DrainGuard } from './operations.js';
import { parseIsoTime } from './query.js';
import { isReady, statusOf } from './status.js';
import { ledgerFacts } from './verdict/facts.js';

const done = (message: string): Answer => jsonAnswer(200, { message });

export function apiRoutes(host: AdminHost): AdminRoute[] {
  return [
    { method: 'GET', path: '/healthz', isOpen: true, answer: () => done('alive') },
    {
      method: 'GET',
      path: '/readyz',
      isOpen: true,
      answer: (_, query) => readiness(host, query),
    },
    { method: 'GET', path: '/api/status', answer: () => jsonAnswer(200, statusOf(host)) },
    {
      method: 'POST',
      path: '/api/nodes/:node/drain',
      answer: async ({ node = '' }, query) => done(await drain(host, node, guardOf(query))),
    },
    {
      method: 'POST',
      path: '/api/nodes/:node/undrain',
      answer: async ({ node = '' }) => done(await undrain(host, node)),
    },
    {
      method: 'POST',
      path: '/api/nodes/:node/normal',
      answer({ node = '' }, query) {
        const time = (key: string): number => parseIsoTime(query.get(key) ?? '');
        return done(markNormal(host, node, time('from'), time('to')));
      },
    },
    {
      method: 'POST',
      path: '/api/pools/:pool/ledgers/:ledger/reset',
      answer: ({ pool = '', ledger = '' }) => done(resetHeight(host, pool, ledger)),
    },
  ];
}

function guardOf(query: URLSearchParams): DrainGuard {
  if (query.get('force') === 'true') return 'none';
  return query.get('strict') === 'true' ? 'reads-and-writes' : 'reads';
}

function readiness(host: AdminHost, query: URLSearchParams): Answer {
  const ledgers = host.pools
    .filter(({ name }) => (query.get('pool') ?? name) === name)
    .flatMap(({ fleet }) => [...fleet.ledgers.values()].map((one) => ledgerFacts(one, fleet)))
    .filter(({ name }) => (query.get('ledger') ?? name) === name);
  if (ledgers.length === 0) throw new AdminError(503, 'No such pool or ledger is known');
  const ready = host.takesTraffic && isReady(ledgers);
  return jsonAnswer(ready ? 200 : 503, { ready });
}
