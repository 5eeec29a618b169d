import { UserError } from '../../errors.js';
import { History } from '../../store/history.js';
import type { Column, Host } from './columns.js';

const FIELDS = ['residual', 'cpu', 'memory'] as const;
type Row = Record<'at' | (typeof FIELDS)[number], number> & { available?: number };

/** Each node of a balancer's data directory: its samples, or their five-minute means. */
export function readStored(dataDir: string, rollups = false): Host[] {
  const nodes = reading(dataDir, (history) => history.nodes());
  if (nodes.length === 0) throw new UserError(`${dataDir} holds no samples yet.`);
  // Only one node's rows are held at a time.
  let held: { node: string; rows: Row[] } | undefined;
  const rowsOf = (node: string): Row[] => {
    if (held?.node !== node) {
      const rows = reading<Row[]>(dataDir, (history) =>
        history[rollups ? 'rollups' : 'samples'](node),
      );
      held = { node, rows };
    }
    return held.rows;
  };
  return nodes.map((node) => ({
    name: node,
    columns: FIELDS.map((name): Column => ({
      name,
      read: () => ({
        unit: '',
        times: Float64Array.from(rowsOf(node), ({ at }) => at),
        values: Float64Array.from(rowsOf(node), (row) => valueOf(row, name)),
      }),
    })),
  }));
}

/** Forecasters learn from residual load without the balancer's own traffic, where that was stored. */
function valueOf(row: Row, field: (typeof FIELDS)[number]): number {
  return field === 'residual' ? (row.available ?? row.residual) : row[field];
}

function reading<Result>(dataDir: string, read: (history: History) => Result): Result {
  const history = History.open(dataDir);
  try {
    return read(history);
  } finally {
    history.close();
  }
}
