import type { IncomingMessage, RequestListener } from 'node:http';
import { jsonAnswer, type Answer } from '../../src/chains/answer.js';
import { pathOf, queryOf } from '../../src/chains/normalize-path.js';
import { messageOf } from '../../src/errors.js';
import type { Balancer } from '../balancer.js';
import { guardAdmin } from './admin-guard.js';
import { AdminError, type AdminRoute } from './admin-route.js';
import { apiRoutes } from './api-routes.js';
import { dashboardRoutes } from './dashboard-routes.js';
import { metricsRoute } from './metrics/metrics-route.js';
import { Traffic } from './metrics/traffic.js';

const CONTENT_POLICY = [
  "default-src 'none'",
  ...['script', 'style', 'img', 'connect'].map((kind) => `${kind}-src 'self'`),
  ...['base-uri', 'form-action', 'frame-ancestors'].map((directive) => `${directive} 'none'`),
  // Browsers then refuse to parse any string as markup.
  "require-trusted-types-for 'script'",
];

const SAFE_HEADERS = [
  ['cache-control', 'no-store'],
  ['x-content-type-options', 'nosniff'],
  ['cross-origin-resource-policy', 'same-origin'],
  ['content-security-policy', CONTENT_POLICY.join('; ')],
].flat();

/** Serves the admin listener. */
export function adminHandler(balancer: Balancer): RequestListener {
  const traffic = new Traffic(() => balancer.fleets);
  balancer.observers.push(traffic);
  const routes = [
    ...apiRoutes(balancer),
    metricsRoute(balancer, traffic),
    ...dashboardRoutes(balancer, traffic),
  ];
  return (request, response) => {
    void answer(request, routes, balancer)
      .catch((error: unknown) => {
        const status = error instanceof AdminError ? error.status : 500;
        if (status === 401 || status === 403) {
          const address = request.socket.remoteAddress ?? 'an unknown address';
          balancer.denials.add(`admin access from ${address}: ${messageOf(error)}`);
        }
        return jsonAnswer(status, { error: messageOf(error) });
      })
      .then(({ status, headers, body }) => {
        response.writeHead(status, [...headers, ...SAFE_HEADERS]).end(body);
      });
  };
}

async function answer(
  request: IncomingMessage,
  routes: readonly AdminRoute[],
  balancer: Balancer,
): Promise<Answer> {
  const { url = '', method } = request;
  const path = pathOf(url);
  const route = routes.find((candidate) => candidate.path.test(path));
  if (!route?.isOpen) guardAdmin(request, balancer.config.admin.token);
  if (!route) throw new AdminError(404, 'There is no such admin route');
  if (route.method !== (method === 'HEAD' ? 'GET' : method)) {
    throw new AdminError(405, `Use ${route.method} for this route`);
  }
  const parameters = route.path.exec(path)?.slice(1).map(decode) ?? [];
  return route.answer(parameters, queryOf(url));
}

function decode(parameter: string): string {
  try {
    return decodeURIComponent(parameter);
  } catch {
    throw new AdminError(400, 'The path is malformed');
  }
}
