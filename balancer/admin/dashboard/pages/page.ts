import type { RecentLoad } from '../../history-routes.js';
import type { PoolStatus, Status } from '../../status.js';
import type { Route } from '../hooks/use-route.js';

export interface PageProps {
  readonly status: Status;
  /** The pool that is chosen. */
  readonly pool: PoolStatus;
  readonly route: Route;
  readonly loads: RecentLoad;
}
