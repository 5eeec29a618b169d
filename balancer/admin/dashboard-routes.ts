import { readFile } from 'node:fs/promises';
import { builtFile } from '../../src/built-file.js';
import { jsonAnswer } from '../../src/chains/answer.js';
import type { AdminRoute } from './admin-route.js';
import type { AdminHost } from './host.js';

export interface Access {
  readonly needsToken: boolean;
}

const FILES = [
  ['/', 'index.html', 'text/html'],
  ['/assets/main.js', 'main.js', 'text/javascript'],
  ['/assets/style.css', 'style.css', 'text/css'],
  ['/assets/icon.svg', 'icon.svg', 'image/svg+xml'],
] as const;

/** The page is open to all, since it holds no data. It asks for that with the admin token. */
export function dashboardRoutes(host: AdminHost): AdminRoute[] {
  return [
    ...FILES.map(([path, file, type]): AdminRoute => ({
      method: 'GET',
      path,
      isOpen: true,
      answer: async () => ({
        status: 200,
        headers: ['content-type', `${type}; charset=utf-8`],
        body: await readFile(builtFile(`balancer/admin/dashboard/${file}`)),
      }),
    })),
    {
      // Without this, the page would have to be denied once to learn that it must sign in.
      method: 'GET',
      path: '/api/access',
      isOpen: true,
      answer: () =>
        jsonAnswer(200, { needsToken: host.config.admin.token !== undefined } satisfies Access),
    },
  ];
}
