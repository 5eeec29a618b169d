import type { Clock } from '../clock.js';
import {
  FORECAST_STEPS,
  type Assessment,
  type HealthModule,
  type Observation,
} from '../health/module.js';
import { toFraction } from '../residual-load.js';
import { Blend } from './blend.js';

export interface Candidate {
  readonly name: string;
  readonly module: HealthModule;
}

interface NodeState {
  readonly blend: Blend;
  last?: number;
  assessment?: Assessment;
  /** Milliseconds that this node may still spend. */
  credit: number;
}

/** A node may save, or owe, this many seconds of its allowance. */
const CREDIT_SECONDS = 30;
/** A pause of the whole thread must not make a model look expensive for long. */
const COST_MEMORY = 200;

/**
 * Blends the candidates' forecasts for each node. Nodes share the CPU budget equally. One that has
 * used up its share is served by its best affordable model alone, until it has saved enough to
 * score them all again.
 */
export class Ensemble implements HealthModule {
  private readonly nodes = new Map<string, NodeState>();
  /** Each candidate's mean milliseconds for one assessment. */
  private readonly costs: { mean: number; calls: number }[];

  constructor(
    private readonly candidates: readonly Candidate[],
    private readonly cpuBudget: number,
    private readonly clock: Clock,
  ) {
    this.costs = candidates.map(() => ({ mean: 0, calls: 0 }));
  }

  observe(node: string, observation: Observation): void {
    const state = this.stateOf(node);
    const started = this.clock.now();
    for (const { module } of this.candidates) module.observe(node, observation);
    state.credit -= this.clock.now() - started;
    if (observation.type !== 'sample') return;
    state.blend.observe(observation.residual);
    state.last = observation.residual;
    state.assessment = undefined;
  }

  assess(node: string): Assessment | undefined {
    const state = this.stateOf(node);
    if (state.assessment) return state.assessment;
    const allowance = (1000 * this.cpuBudget) / this.nodes.size;
    const limit = CREDIT_SECONDS * allowance;
    state.credit = Math.max(-limit, Math.min(limit, state.credit + allowance));
    state.assessment =
      state.credit > 0 ? this.blendAll(node, state) : this.serveOne(node, state, allowance);
    return state.assessment;
  }

  forget(node: string): void {
    this.nodes.delete(node);
    for (const { module } of this.candidates) module.forget?.(node);
  }

  async close(): Promise<void> {
    for (const { module } of this.candidates) await module.close?.();
  }

  private blendAll(node: string, state: NodeState): Assessment | undefined {
    const answers = this.candidates.map((_, index) => this.ask(index, node, state));
    // A model that is still in training stands in with the last value.
    const last = state.last ?? answers.find((answer) => answer?.forecast)?.forecast?.[0];
    if (last === undefined) return undefined;
    const standIn = new Array<number>(FORECAST_STEPS).fill(last);
    const blended = state.blend.combine(answers.map((answer) => answer?.forecast ?? standIn));

    const shares = state.blend
      .weights()
      .map((weight, index) => ({ weight, name: this.candidates[index]!.name, ...answers[index] }));
    const leaders = shares
      .filter(({ weight, forecast }) => weight >= 0.1 && forecast)
      .sort((a, b) => b.weight - a.weight)
      .map(({ name, weight }) => `${name} ${Math.round(100 * weight)}%`);
    const notes = shares.flatMap(({ name, note }) => (note ? `${name}: ${note}` : []));
    return {
      forecast: Array.from(blended, toFraction),
      // A mean would blur a stall's edges, so every candidate's stalls are passed on.
      stalls: answers.flatMap((answer) => answer?.stalls ?? []),
      note: [leaders.join(', '), ...notes].filter(Boolean).join('; '),
    };
  }

  private serveOne(node: string, state: NodeState, allowance: number): Assessment | undefined {
    // Half the allowance is left over, to save up for the next full round.
    const affordable = Math.max(allowance / 2, Math.min(...this.costs.map(({ mean }) => mean)));
    const scores = state.blend
      .scores()
      .map((score, index) => (this.costs[index]!.mean <= affordable ? score : Infinity));
    const index = scores.indexOf(Math.min(...scores));
    const { forecast, stalls } = this.ask(index, node, state) ?? {};
    return {
      forecast,
      stalls,
      note: `${this.candidates[index]!.name} alone, to keep within cpuBudget`,
    };
  }

  private ask(index: number, node: string, state: NodeState): Assessment | undefined {
    const started = this.clock.now();
    const answer = this.candidates[index]!.module.assess(node);
    const spent = this.clock.now() - started;
    state.credit -= spent;
    const cost = this.costs[index]!;
    cost.mean += (spent - cost.mean) / Math.min(++cost.calls, COST_MEMORY);
    // A model in training answers with another's forecast, which must not be scored as its own.
    return answer?.model === undefined ? answer : { note: answer.note };
  }

  private stateOf(node: string): NodeState {
    let state = this.nodes.get(node);
    if (!state) {
      state = { blend: new Blend(this.candidates.length, FORECAST_STEPS), credit: 0 };
      this.nodes.set(node, state);
    }
    return state;
  }
}
