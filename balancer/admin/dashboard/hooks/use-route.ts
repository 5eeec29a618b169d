import { useEffect, useState } from 'preact/hooks';
import { withQuery } from './use-query.js';

export const TABS = ['overview', 'requests', 'writes', 'capacity', 'timeline'] as const;

/** What the address names. It is all in the fragment, so the page works under a proxy's prefix. */
export interface Route {
  readonly page: (typeof TABS)[number] | 'node';
  readonly pool?: string;
  readonly node?: string;
  /** The request that is being explained. */
  readonly id?: string;
}

export function hrefOf({ page, ...rest }: Route): string {
  return withQuery(`#/${page}`, rest);
}

function currentRoute(): Route {
  const [path, query] = location.hash.slice(2).split('?');
  const { pool, node, id } = Object.fromEntries(new URLSearchParams(query));
  const page = path === 'node' ? path : (TABS.find((tab) => tab === path) ?? 'overview');
  return { page, pool, node, id };
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const follow = (): void => setRoute(currentRoute());
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  useEffect(() => scrollTo(0, 0), [route.page, route.node]);
  return route;
}
