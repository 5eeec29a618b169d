import type { RequestListener } from 'node:http';
import { jsonAnswer } from '../../src/chains/answer.js';
import { messageOf } from '../../src/errors.js';
import { AdminError } from './admin-route.js';
import { apiRoutes } from './api-routes.js';
import { dashboardRoutes } from './dashboard-routes.js';
import { historyRoutes } from './history-routes.js';
import type { AdminHost } from './host.js';
import { metricsRoute } from './metrics/metrics-route.js';
import { planRoute } from './plan-route.js';
import { requestRoutes } from './request-routes.js';
import { writeRoutes } from './write-routes.js';
import { Router } from './router.js';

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
export function adminHandler(host: AdminHost): RequestListener {
  const router = new Router([
    ...apiRoutes(host),
    ...requestRoutes(host),
    ...writeRoutes(host),
    ...historyRoutes(host),
    planRoute(host),
    metricsRoute(host),
    ...dashboardRoutes(host),
  ]);
  return (request, response) => {
    void router
      .answer(request, host.config.admin.token)
      .catch((error: unknown) => {
        const status = error instanceof AdminError ? error.status : 500;
        if (status === 401 || status === 403) {
          const address = request.socket.remoteAddress ?? 'an unknown address';
          host.denials.add(`admin access from ${address}: ${messageOf(error)}`);
        }
        return jsonAnswer(status, { error: messageOf(error) });
      })
      .then(({ status, headers, body }) => {
        response.writeHead(status, [...headers, ...SAFE_HEADERS]).end(body);
      });
  };
}
