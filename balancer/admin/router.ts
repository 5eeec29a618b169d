import type { IncomingMessage } from 'node:http';
import createRouter from 'find-my-way';
import type { Answer } from '../../src/chains/answer.js';
import { queryOf } from '../../src/chains/normalize-path.js';
import { guardAdmin } from './admin-guard.js';
import { AdminError, type AdminRoute } from './admin-route.js';

/** Longer than any name that the config allows. */
const MAX_PARAMETER = 1000;

/** Checks a request's credentials, and hands it to its route. */
export class Router {
  private readonly tree = createRouter({ maxParamLength: MAX_PARAMETER });

  constructor(routes: readonly AdminRoute[]) {
    // Only the look-up is used, so the route rides in the store and the handler is empty.
    for (const route of routes) this.tree.on(route.method, route.path, () => undefined, route);
  }

  async answer(request: IncomingMessage, token: string | undefined): Promise<Answer> {
    const { url = '', method } = request;
    const found = this.tree.find('GET', url) ?? this.tree.find('POST', url);
    const route = found?.store as AdminRoute | undefined;
    if (!route?.isOpen) guardAdmin(request, token);
    if (!found || !route) throw new AdminError(404, 'There is no such admin route');
    if (route.method !== (method === 'HEAD' ? 'GET' : method)) {
      throw new AdminError(405, `Use ${route.method} for this route`);
    }
    return route.answer(found.params, queryOf(url));
  }
}
