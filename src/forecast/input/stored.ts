import { UserError } from '../../errors.js';
import { History } from '../../store/history.js';
import { noSuchColumn } from './columns.js';
import { regularise, type Readings, type Regular } from './regularise.js';

export interface StoredChoices {
  readonly target: string;
  /** Every node, when left out. */
  readonly node?: string;
  /** Five-minute means instead of one-second samples. */
  readonly rollups?: boolean;
}

const FIELDS = ['residual', 'cpu', 'memory'] as const;

export function storedNodes(dataDir: string, { node }: StoredChoices): string[] {
  const nodes = reading(dataDir, (history) => history.nodes());
  if (nodes.length === 0) throw new UserError(`${dataDir} holds no samples yet.`);
  if (node === undefined) return nodes;
  if (nodes.includes(node)) return [node];
  throw new UserError(`${dataDir} has no node "${node}". Its nodes are ${nodes.join(', ')}.`);
}

export function readStored(
  dataDir: string,
  node: string,
  choices: StoredChoices,
  note: (text: string) => void,
): Regular {
  const target = FIELDS.find((field) => field === choices.target);
  if (!target)
    throw noSuchColumn(
      choices.target,
      FIELDS.map((name) => ({ name })),
    );
  const rows = reading<Record<'at' | typeof target, number>[]>(dataDir, (history) =>
    choices.rollups ? history.rollups(node) : history.samples(node),
  );
  const times = Float64Array.from(rows, ({ at }) => at);
  const field = (name: typeof target): Readings => ({
    times,
    values: Float64Array.from(rows, (row) => row[name]),
  });
  return regularise(field(target), { cpu: field('cpu'), memory: field('memory') }, note);
}

function reading<Result>(dataDir: string, read: (history: History) => Result): Result {
  const history = History.open(dataDir);
  try {
    return read(history);
  } finally {
    history.close();
  }
}
