import type { Database } from 'better-sqlite3';
import type { FleetEvent } from '../events.js';

/** Every part that is given must match. */
export interface EventQuery {
  readonly kinds?: readonly string[];
  readonly exceptKinds?: readonly string[];
  /** Events that belong to no pool match any. */
  readonly pool?: string;
  readonly node?: string;
  /** Found in the message, in either letter case. */
  readonly text?: string;
  /** The id of the last event of the page before. */
  readonly before?: number;
  readonly limit: number;
}

export interface StoredEvent {
  readonly id: number;
  readonly event: FleetEvent;
}

/** Newest first. */
export function searchEvents(db: Database, query: EventQuery): StoredEvent[] {
  const { kinds, exceptKinds = [], pool = null, node = null, text = '', before, limit } = query;
  return db
    .prepare<[object], { id: number; json: string }>(
      // A JSON merge patch leaves out the columns that are null.
      `SELECT id, json_patch('{}', json_object('at', at, 'kind', kind, 'message', message,
         'pool', pool, 'ledger', ledger, 'node', node)) AS json
       FROM events
       WHERE id < :before
         AND (:kinds IS NULL OR kind IN (SELECT value FROM json_each(:kinds)))
         AND kind NOT IN (SELECT value FROM json_each(:exceptKinds))
         AND (:pool IS NULL OR pool IS NULL OR pool = :pool)
         AND (:node IS NULL OR node = :node)
         AND instr(lower(message), lower(:text)) > 0
       ORDER BY id DESC LIMIT :limit`,
    )
    .all({
      kinds: kinds ? JSON.stringify(kinds) : null,
      exceptKinds: JSON.stringify(exceptKinds),
      before: before ?? Number.MAX_SAFE_INTEGER,
      pool,
      node,
      text,
      limit,
    })
    .map(({ id, json }) => ({ id, event: JSON.parse(json) as FleetEvent }));
}
