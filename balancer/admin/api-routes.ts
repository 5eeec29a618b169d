import { jsonAnswer, type Answer } from '../../src/chains/answer.js';
import type { Balancer } from '../balancer.js';
import { AdminError, type AdminRoute } from './admin-route.js';
import { explainRequest } from './explain.js';
import { drain, markNormal, resetHeight, undrain } from './operations.js';
import { isReady, statusOf } from './status.js';

const done = (message: string): Answer => jsonAnswer(200, { message });

export function apiRoutes(balancer: Balancer): AdminRoute[] {
  return [
    { method: 'GET', path: '/healthz', isOpen: true, answer: () => done('alive') },
    {
      method: 'GET',
      path: '/readyz',
      isOpen: true,
      answer: (_, query) => readiness(balancer, query),
    },
    { method: 'GET', path: '/api/status', answer: () => jsonAnswer(200, statusOf(balancer)) },
    {
      method: 'GET',
      path: '/api/requests/:id',
      answer: ({ id = '' }) => jsonAnswer(200, explainRequest(balancer, id)),
    },
    {
      method: 'POST',
      path: '/api/nodes/:node/drain',
      answer: ({ node = '' }, query) => done(drain(balancer, node, query.get('force') === 'true')),
    },
    {
      method: 'POST',
      path: '/api/nodes/:node/undrain',
      answer: ({ node = '' }) => done(undrain(balancer, node)),
    },
    {
      method: 'POST',
      path: '/api/nodes/:node/normal',
      answer({ node = '' }, query) {
        const time = (key: string): number => Date.parse(query.get(key) ?? '');
        return done(markNormal(balancer, node, time('from'), time('to')));
      },
    },
    {
      method: 'POST',
      path: '/api/pools/:pool/ledgers/:ledger/reset',
      answer: ({ pool = '', ledger = '' }) => done(resetHeight(balancer, pool, ledger)),
    },
  ];
}

function readiness(balancer: Balancer, query: URLSearchParams): Answer {
  const ledgers = balancer.fleets
    .filter(({ name }) => (query.get('pool') ?? name) === name)
    .flatMap((fleet) => [...fleet.ledgers.values()])
    .filter(({ name }) => (query.get('ledger') ?? name) === name);
  if (ledgers.length === 0) throw new AdminError(503, 'No such pool or ledger is known');
  const ready = balancer.takesTraffic && isReady(ledgers);
  return jsonAnswer(ready ? 200 : 503, { ready });
}
