import { Piscina } from 'piscina';
import { builtFile } from '../../../src/built-file.js';
import { repeat, type Timer } from '../../../src/clock.js';
import { formatDuration } from '../../../src/duration.js';
import { messageOf } from '../../../src/errors.js';
import type { RecordEvent } from '../../../src/events.js';
import {
  firstShortHour,
  formatRate,
  planHours,
  quietestWindow,
  type PlannedHour,
  type PoolForecast,
  type PoolPlan,
  type SizedHour,
} from '../../../src/plan/capacity-plan.js';
import { HOUR_MS, SLOT_MS, slotStart } from '../../../src/plan/slots.js';
import type { Fleet } from '../../consensus/fleet.js';
import { describeReplica } from '../../consensus/replica-state.js';
import { DemandMeter } from './demand-meter.js';
import { MemoryWatch, type MemoryWatchOptions } from './memory-watch.js';
import type { PlanningJob, PlanningResult } from './planning-thread.js';

const TICK_MS = 10_000;
/** A forecast that lacks history is made again this often, and any other once a slot. */
const RETRY_MS = 60_000;
/** A forecast that could not be renewed for this long is no longer given out. */
const STALE_MS = HOUR_MS / 2;
const DRAIN_HOURS = 3;
const WARNING_HOURS = 6;

export interface PlannerOptions extends MemoryWatchOptions {
  readonly record: RecordEvent;
  readonly fleets: () => readonly Fleet[];
}

interface ForecastRun {
  /** Unix milliseconds. */
  readonly at: number;
  readonly made?: { readonly at: number; readonly forecast: PoolForecast };
  readonly problem?: string;
}

/** Stores each pool's demand, has it forecast on another thread, and sizes the pool for it. */
export class Planner {
  readonly meter: DemandMeter;
  readonly memory: MemoryWatch;
  private readonly runs = new WeakMap<Fleet, ForecastRun>();
  private readonly timer: Timer;
  /** One thread forecasts while another trains. Both end when idle, and free their memory. */
  private readonly threads = new Piscina<PlanningJob, PlanningResult>({
    filename: builtFile('balancer/health/planning/planning-thread.js'),
    minThreads: 0,
    maxThreads: 2,
    idleTimeout: 1000,
    niceIncrement: 10,
    recordTiming: false,
  });
  private refreshing: Promise<void> | undefined;
  private training: { state: 'idle' | 'running' } | { state: 'failed'; at: number } = {
    state: 'idle',
  };
  private isClosed = false;

  constructor(private readonly options: PlannerOptions) {
    const { clock, fleets } = options;
    this.meter = new DemandMeter(clock);
    this.memory = new MemoryWatch(options);
    this.timer = repeat(clock, TICK_MS, () => {
      this.storeDemand();
      this.memory.review(fleets().flatMap(({ nodes }) => nodes.map(({ name }) => name)));
      void this.refresh();
    });
  }

  /** `window` is the length of the quietest window, in hours. */
  plan(pool: string, window = 1): PoolPlan {
    const fleet = this.fleet(pool);
    const made = this.latest(fleet);
    const hours = this.hours(fleet);
    return {
      pool,
      nodes: inService(fleet).length,
      madeAt: made?.at ?? null,
      note: this.runs.get(fleet)?.problem ?? noteOn(fleet, made?.forecast, hours),
      hours,
      quietest: made?.forecast.knowsDailyCycle ? quietestWindow(hours, window) : null,
      memory: fleet.nodes.flatMap(({ name: node }) => {
        const fullAt = this.memory.fullAt(node);
        return fullAt === undefined ? [] : { node, fullAt };
      }),
    };
  }

  /** Why the pool cannot spare the node over the next few hours. */
  drainConcern(pool: string, node: string): string | undefined {
    const fleet = this.fleet(pool);
    if (!inService(fleet).includes(node)) return undefined;
    const short = firstShortHour(this.hours(fleet, node), DRAIN_HOURS);
    return short && `Without ${node}, the other nodes carry ${this.shortfall(short)}`;
  }

  /** Says when the pool will be short of nodes, if that is soon. */
  shortage(pool: string): string | undefined {
    const fleet = this.fleet(pool);
    // A pool with no node in service has a graver warning of its own.
    const hours = inService(fleet).length > 0 ? this.hours(fleet) : [];
    const short = firstShortHour(hours, WARNING_HOURS);
    return (
      short &&
      `The nodes in service carry ${this.shortfall(short)}, which needs ${short.nodesNeeded} nodes`
    );
  }

  /** Renews the forecasts that are due. It never rejects. */
  refresh(): Promise<void> {
    return (this.refreshing ??= this.forecastDuePools().finally(
      () => (this.refreshing = undefined),
    ));
  }

  /** Call before closing the store. */
  async close(): Promise<void> {
    this.isClosed = true;
    this.timer.cancel();
    this.storeDemand();
    await this.threads.destroy();
  }

  private storeDemand(): void {
    void this.options.store.call('addTraffic', this.meter.read(this.options.fleets()));
  }

  private fleet(pool: string): Fleet {
    return this.options.fleets().find(({ name }) => name === pool) as Fleet;
  }

  private latest(fleet: Fleet): ForecastRun['made'] {
    const made = this.runs.get(fleet)?.made;
    return made && Math.abs(this.options.clock.wall() - made.at) < STALE_MS ? made : undefined;
  }

  private hours(fleet: Fleet, without?: string): PlannedHour[] {
    const serving = inService(fleet).filter((name) => name !== without);
    const forecast = this.latest(fleet)?.forecast;
    return forecast ? planHours(forecast, serving, fleet.config.plan) : [];
  }

  private shortfall({ from, capacity, high }: SizedHour): string {
    const lead = from - this.options.clock.wall();
    const when = lead < SLOT_MS ? 'within the hour' : `in ${formatDuration(lead)}`;
    return `${formatRate(capacity)} requests a second, and demand may reach ${formatRate(high)} ${when}`;
  }

  private async forecastDuePools(): Promise<void> {
    for (const fleet of this.options.fleets()) {
      const at = this.options.clock.wall();
      const last = this.runs.get(fleet);
      if (last && !isDue(last, fleet, at)) continue;
      try {
        const { forecast, isTrainingDue } = await this.run('forecast', fleet);
        this.runs.set(fleet, { at, made: { at, forecast } });
        if (isTrainingDue) void this.train(fleet);
      } catch (error) {
        const problem = `The forecast failed: ${messageOf(error)}`;
        this.runs.set(fleet, { at, made: last?.made, problem });
      }
    }
  }

  private async train(fleet: Fleet): Promise<void> {
    const { clock, record } = this.options;
    const { training } = this;
    if (training.state === 'running') return;
    if (training.state === 'failed' && clock.now() - training.at < 24 * HOUR_MS) return;
    this.training = { state: 'running' };
    try {
      await this.run('train', fleet);
      this.training = { state: 'idle' };
    } catch (error) {
      this.training = { state: 'failed', at: clock.now() };
      const message = `The plan's networks could not be trained: ${messageOf(error)}`;
      if (!this.isClosed) record({ kind: 'plan', pool: fleet.name, message });
    }
  }

  private async run(name: 'forecast' | 'train', fleet: Fleet): Promise<PlanningResult> {
    if (this.isClosed) throw new Error('the balancer is closing');
    const line = this.options.store.openLine();
    const job: PlanningJob = {
      line,
      pool: fleet.name,
      nodes: fleet.nodes
        .filter(({ config }) => !config.backup)
        .map(({ name, cores }) => ({ name, cores })),
      // The slot under way counts as history once it is a minute old.
      end: slotStart(this.options.clock.wall() - RETRY_MS) + SLOT_MS,
      usesNetworks: fleet.config.plan.networks,
    };
    return this.threads.run(job, { name, transferList: [line.port] });
  }
}

function isDue({ at, made }: ForecastRun, { nodes }: Fleet, now: number): boolean {
  const lacksHistory =
    !made?.forecast.demand.length ||
    (made.forecast.nodes.size === 0 && nodes.some(({ health }) => health.signals.sample));
  return slotStart(now) !== slotStart(at) || (lacksHistory && now - at >= RETRY_MS);
}

/** Nodes that are drained, down, frozen or someone else's carry none of the demand. */
function inService({ main }: Fleet): string[] {
  return main.view.usable
    .filter((replica) => describeReplica(replica, main).state !== 'frozen')
    .flatMap(({ node }) => (node.isThirdParty ? [] : node.name));
}

function noteOn(
  fleet: Fleet,
  forecast: PoolForecast | undefined,
  [hour]: readonly PlannedHour[],
): string | null {
  if (!forecast || !hour)
    return 'There is no recent history of demand. A plan takes a minute or two of it.';
  const unmeasured = inService(fleet).filter((name) => !forecast.nodes.has(name));
  const notes = [];
  if (hour.capacity === null) {
    notes.push(
      "What a node can carry is learnt from its agent's reports under traffic, or set as the pool's plan.nodeCapacity.",
    );
  } else if (unmeasured.length > 0 && !fleet.config.plan.nodeCapacity) {
    notes.push(
      `Nodes with no recent reports are taken to be like the others: ${unmeasured.join(', ')}.`,
    );
  }
  if (!forecast.knowsDailyCycle) {
    notes.push('The daily cycle, and so the quietest window, takes two days of history to learn.');
  }
  return notes.join(' ') || null;
}
