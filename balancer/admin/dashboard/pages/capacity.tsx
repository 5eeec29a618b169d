import type { JSX } from 'preact';
import { LOW_RESIDUAL } from '../../../../src/residual-load.js';
import type { Plans } from '../../plan-route.js';
import { percent } from '../format.js';
import { useQuery, withQuery } from '../hooks/use-query.js';
import { Accuracy } from '../parts/accuracy.js';
import { Card, NodeLink, Table } from '../parts/basics.js';
import { Budgets } from '../parts/budgets.js';
import { Plan } from '../parts/plan.js';
import type { PageProps } from './page.js';

const PLAN_REFRESH_MS = 5000;

export function CapacityPage({ status, pool }: PageProps): JSX.Element {
  const known = pool.nodes.filter(({ outlook }) => outlook.length > 0);
  const path = withQuery('plan', { pool: pool.name });
  const { data, error } = useQuery<Plans>(path, Math.floor(status.at / PLAN_REFRESH_MS));
  return (
    <>
      <Plan plan={data?.pools[0]} error={error} />
      <div class="split">
        <Card title="Residual load in the coming hours">
          <Table
            titles={[
              'Node',
              ...(known[0]?.outlook.map((_, hour) => `${hour}–${hour + 1} h`) ?? []),
            ]}
            empty="There is too little history. It comes from the agents."
            rows={known.map(({ name, outlook }) => [
              <NodeLink name={name} />,
              ...outlook.map((left) => (
                <span class={left < LOW_RESIDUAL ? 'alarm' : undefined}>{percent(left)}</span>
              )),
            ])}
          />
        </Card>
        <div class="stack">
          <Budgets nodes={pool.nodes} />
          <Accuracy health={status.health} />
        </div>
      </div>
    </>
  );
}
