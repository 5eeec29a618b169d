import { PLAN_HOURS, type PoolForecast } from '../../../src/plan/capacity-plan.js';
import {
  DEMAND_SLOTS,
  forecastHours,
  isTrainingDue,
  networksSchema,
  trainNetworks,
  type Networks,
} from '../../../src/plan/networks.js';
import { ownLoad, requestCost } from '../../../src/plan/request-cost.js';
import {
  DAY,
  measuredSlots,
  SLOT_MS,
  slotsOf,
  WEEK,
  type Slots,
  type Statistic,
} from '../../../src/plan/slots.js';
import { parseJson } from '../../../src/parse-json.js';
import { callStore, type StoreLine } from '../../../src/store/calls.js';

/** Enough to recall the same hour of last week, and light enough for a hundred nodes. */
const NODE_SLOTS = WEEK + 2 * DAY;
const SLOTS_FOR_DAILY_CYCLE = 2 * DAY;
/** The owner of the stored networks, among the health modules' saved state. */
const STATE_OWNER = 'capacity-plan';

export interface PlanningJob {
  readonly line: StoreLine;
  readonly pool: string;
  readonly nodes: readonly { name: string; cores: number }[];
  /** The Unix time at which history ends. */
  readonly end: number;
  readonly usesNetworks: boolean;
}

export interface PlanningResult {
  readonly forecast: PoolForecast;
  readonly isTrainingDue: boolean;
}

/** A series that is forecast. `key` names its stored networks. */
interface Subject {
  readonly key: string;
  readonly slots: Slots;
  readonly statistic: Statistic;
  readonly networks: Networks | undefined;
}

interface PoolHistory {
  readonly demand: Subject;
  readonly cost: number | undefined;
  readonly nodes: readonly (Subject & PlanningJob['nodes'][number])[];
}

/** Forecasts a pool's demand and its nodes' own load from stored history. */
export async function forecast(job: PlanningJob): Promise<PlanningResult> {
  const history = readHistory(job);
  job.line.port.close();
  const hoursOf = ({ slots, statistic, networks }: Subject): ReturnType<typeof forecastHours> =>
    forecastHours(slots, statistic, PLAN_HOURS, networks);
  const nodes = new Map<string, { cores: number; ownLoad: number[] }>();
  for (const node of history.nodes) {
    const ownLoad = (await hoursOf(node)).map(({ expected }) => expected);
    if (ownLoad.length > 0) nodes.set(node.name, { cores: node.cores, ownLoad });
  }
  const demand = await hoursOf(history.demand);
  const knowsDailyCycle = measuredSlots(history.demand.slots.values) >= SLOTS_FOR_DAILY_CYCLE;
  return {
    forecast: { from: job.end, demand, knowsDailyCycle, cost: history.cost, nodes },
    isTrainingDue: job.usesNetworks && dueForTraining(history) !== undefined,
  };
}

/** Trains and stores the networks of one series that is due, so that no job runs for long. */
export async function train(job: PlanningJob): Promise<void> {
  const due = dueForTraining(readHistory(job));
  if (!due) return;
  const networks = await trainNetworks(due.slots, due.statistic);
  callStore(job.line, 'save', STATE_OWNER, due.key, Buffer.from(JSON.stringify(networks)));
}

function dueForTraining({ demand, nodes }: PoolHistory): Subject | undefined {
  return [demand, ...nodes].find(({ slots, networks }) => isTrainingDue(slots, networks));
}

function readHistory({ line, pool, nodes, end, usesNetworks }: PlanningJob): PoolHistory {
  const subject = (key: string, values: Float64Array, statistic: Statistic): Subject => {
    const stored = usesNetworks ? callStore(line, 'load', STATE_OWNER, key) : undefined;
    const networks = stored && parseJson(networksSchema, Buffer.from(stored).toString());
    return { key, slots: { end, values }, statistic, networks };
  };
  const demand = callStore(line, 'demand', pool, end - DEMAND_SLOTS * SLOT_MS);
  const usage = nodes.map((node) => {
    const rows = callStore(line, 'usage', node.name, end - NODE_SLOTS * SLOT_MS);
    const column = (field: 'cpu' | 'rate' | 'busy'): Float64Array =>
      slotsOf(rows, field, end, NODE_SLOTS).values;
    return { ...node, cpu: column('cpu'), rate: column('rate'), busy: column('busy') };
  });
  const cost = requestCost(usage);
  return {
    demand: subject(`pool/${pool}`, slotsOf(demand, 'rate', end, DEMAND_SLOTS).values, 'peak'),
    cost,
    nodes:
      cost === undefined
        ? []
        : usage.map((node) => ({
            name: node.name,
            cores: node.cores,
            ...subject(`node/${node.name}`, ownLoad(node, cost), 'mean'),
          })),
  };
}
