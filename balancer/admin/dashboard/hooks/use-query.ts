import { useEffect, useRef, useState } from 'preact/hooks';
import { ask, describeError } from '../api.js';

export interface Queried<Result> {
  readonly data?: Result;
  readonly error?: string;
}

/** Leaves out the parameters that have no value. */
export function withQuery(
  path: string,
  values: Record<string, string | number | undefined>,
): string {
  const given = Object.entries(values).filter(([, value]) => value !== undefined && value !== '');
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return query.size > 0 ? `${path}?${query.toString()}` : path;
}

/** Asks the admin API, and again whenever `version` changes. It gives no answer to an earlier path. */
export function useQuery<Result>(path: string, version: unknown): Queried<Result> {
  const [answer, setAnswer] = useState<Queried<Result> & { path?: string }>({});
  const order = useRef({ sent: 0, shown: 0 });
  useEffect(() => {
    const number = ++order.current.sent;
    const show = (result: Queried<Result>): void => {
      if (number < order.current.shown) return;
      order.current.shown = number;
      setAnswer((old) => ({ ...(old.path === path && { data: old.data }), ...result, path }));
    };
    ask<Result>('GET', path).then(
      (data) => show({ data }),
      (error: unknown) => show({ error: describeError(error) }),
    );
  }, [path, version]);
  return answer.path === path ? answer : {};
}
