import { FORECAST_STEPS, type CreateHealthModule, type LoadSample } from '../health/module.js';
import { seededRandom } from '../random.js';
import { toFraction } from '../residual-load.js';
import type { Learner, LearnerKind } from './learner.js';

const WARM_UP_SAMPLES = 600;
/** After a silence this long, what was learnt says little about the node. */
const STALE_MS = 600_000;

interface NodeState {
  learner?: Learner;
  last?: LoadSample;
  forecast?: number[];
  /** Live samples up to this time were already read from stored history. */
  storedUntil: number;
}

/** Serves a learner for each node as a health module, warmed from stored history. */
export function learnerModule(kind: LearnerKind): CreateHealthModule {
  return (context) => {
    const createLearner = kind(context.options);
    const nodes = new Map<string, NodeState>();
    // Each learner draws its own refit times from its own seed, which staggers them.
    let seed = 0;

    const feed = (state: NodeState, sample: LoadSample): void => {
      if (!Number.isFinite(sample.residual)) return;
      if (state.last && sample.at - state.last.at > STALE_MS) state.learner = undefined;
      state.learner ??= createLearner({
        horizon: FORECAST_STEPS,
        stepMs: 1000,
        random: seededRandom(++seed),
      });
      state.learner.observe(sample.residual, sample.at);
      state.last = sample;
      state.forecast = undefined;
    };

    const stateOf = (node: string): NodeState => {
      let state = nodes.get(node);
      if (state) return state;
      const stored = context.history(node, WARM_UP_SAMPLES);
      state = { storedUntil: stored.at(-1)?.at ?? -Infinity };
      for (const sample of stored) feed(state, sample);
      nodes.set(node, state);
      return state;
    };

    return {
      observe(node, observation) {
        if (observation.type !== 'sample') return;
        const state = stateOf(node);
        // History that ends far ahead of a live sample means that the clock was set back.
        const ahead = state.storedUntil - observation.at;
        if (ahead >= 0 && ahead < 5000) return;
        state.storedUntil = -Infinity;
        feed(state, observation);
      },
      assess(node) {
        const state = stateOf(node);
        if (!state.learner) return undefined;
        state.forecast ??= Array.from(state.learner.forecast(), toFraction);
        return { forecast: state.forecast };
      },
      forget: (node) => void nodes.delete(node),
    };
  };
}
