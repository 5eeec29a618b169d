import { render, type JSX } from 'preact';
import { useLive } from './hooks/use-live.js';
import { useRoute, type Route } from './hooks/use-route.js';
import { CapacityPage } from './pages/capacity.js';
import { NodePage } from './pages/node.js';
import { OverviewPage } from './pages/overview.js';
import type { PageProps } from './pages/page.js';
import { RequestsPage } from './pages/requests.js';
import { SignIn } from './pages/sign-in.js';
import { TimelinePage } from './pages/timeline.js';
import { WritesPage } from './pages/writes.js';
import { DrainProvider } from './parts/drain.js';
import { Header } from './parts/header.js';
import { PoolCards } from './parts/pool-cards.js';

const PAGES: Record<Route['page'], (props: PageProps) => JSX.Element> = {
  overview: OverviewPage,
  requests: RequestsPage,
  writes: WritesPage,
  capacity: CapacityPage,
  timeline: TimelinePage,
  node: NodePage,
};

function App(): JSX.Element {
  const live = useLive();
  const { status, loads, outage } = live;
  const asked = useRoute();
  const pool =
    status?.pools.find(({ nodes }) => nodes.some(({ name }) => name === asked.node)) ??
    status?.pools.find(({ name }) => name === asked.pool) ??
    status?.pools[0];
  const route = { ...asked, pool: pool?.name };
  const Page = PAGES[route.page];
  return (
    <>
      <Header live={live} route={route} />
      {live.access !== 'open' && live.access !== 'signed-in' && <SignIn live={live} />}
      {status && pool && (
        <DrainProvider refresh={live.refresh}>
          <main class={outage === undefined ? undefined : 'stale'}>
            <PoolCards pools={status.pools} route={route} />
            <Page key={pool.name} status={status} pool={pool} route={route} loads={loads} />
          </main>
        </DrainProvider>
      )}
    </>
  );
}

render(<App />, document.getElementById('app') as HTMLElement);
