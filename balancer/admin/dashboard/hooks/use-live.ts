import { useEffect, useRef, useState } from 'preact/hooks';
import type { Access } from '../../dashboard-routes.js';
import type { RecentLoad } from '../../history-routes.js';
import type { Status } from '../../status.js';
import { ApiError, ask, describeError, token } from '../api.js';

const POLL_MS = 1000;
export const LOAD_SHOWN_MS = 60_000;
/** A longer silence is a gap in a line, or one that the balancer's own history must fill. */
export const GAP_MS = 5000;

interface Snapshot {
  readonly access: 'open' | 'signed-in' | 'signed-out' | 'refused';
  readonly status?: Status;
  readonly loads: RecentLoad;
  /** Why `status` is out of date. */
  readonly outage?: string;
}

export interface Live extends Snapshot {
  readonly refresh: () => void;
  readonly signIn: (token: string) => void;
  readonly signOut: () => void;
}

/** The balancer's status, asked for each second. */
export function useLive(): Live {
  const [snapshot, setSnapshot] = useState<Snapshot>({ access: 'open', loads: {} });
  const [round, setRound] = useState(0);
  const latest = useRef(snapshot);
  latest.current = snapshot;

  useEffect(() => {
    let isCurrent = true;
    let timer: number | undefined;
    const poll = async (): Promise<void> => {
      const next = await advance(latest.current);
      if (!isCurrent) return;
      setSnapshot(next);
      const needsToken = next.access === 'signed-out' || next.access === 'refused';
      if (!needsToken) timer = window.setTimeout(() => void poll(), POLL_MS);
    };
    void poll();
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [round]);

  const refresh = (): void => setRound((count) => count + 1);
  return {
    ...snapshot,
    refresh,
    signIn(value) {
      token.set(value);
      refresh();
    },
    signOut() {
      token.forget();
      setSnapshot({ access: 'signed-out', loads: {} });
      refresh();
    },
  };
}

async function advance(before: Snapshot): Promise<Snapshot> {
  const hasToken = token.get() !== null;
  try {
    if (!hasToken && !before.status && (await ask<Access>('GET', 'access')).needsToken) {
      return { access: 'signed-out', loads: {} };
    }
    const status = await ask<Status>('GET', 'status');
    const follows = before.status && Math.abs(status.at - before.status.at) < GAP_MS;
    const loads = follows
      ? extend(before.loads, status)
      : await ask<RecentLoad>('GET', 'recent-load');
    return { access: hasToken ? 'signed-in' : 'open', status, loads };
  } catch (error) {
    if (error instanceof ApiError && error.status === 401) {
      token.forget();
      return { access: hasToken ? 'refused' : 'signed-out', loads: {} };
    }
    return {
      ...before,
      outage: describeError(error),
    };
  }
}

function extend(loads: RecentLoad, { at, pools }: Status): RecentLoad {
  const known = new Map(Object.entries(loads));
  const nodes = pools.flatMap((pool) => pool.nodes);
  return Object.fromEntries(
    nodes.map(({ name, residual }) => {
      const kept = (known.get(name) ?? []).filter(([time]) => time > at - LOAD_SHOWN_MS - GAP_MS);
      return [name, residual === null ? kept : [...kept, [at, residual] as const]];
    }),
  );
}
