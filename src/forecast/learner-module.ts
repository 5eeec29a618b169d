import { systemClock } from '../clock.js';
import {
  FORECAST_STEPS,
  type Assessment,
  type CreateHealthModule,
  type LoadSample,
} from '../health/module.js';
import { seededRandom } from '../random.js';
import { toFraction } from '../residual-load.js';
import type { Learner, LearnerKind } from './learner.js';
import { Recall } from './recurring/recall.js';

const WARM_UP_SAMPLES = 600;
/** After a silence this long, what was learnt says little about the node. */
const STALE_MS = 600_000;
/** Samples that may be on their way to the store. */
const UNSTORED_SAMPLES = 30;
const SAVE_MS = 600_000;

interface NodeState {
  learner?: Learner;
  readonly recent: LoadSample[];
  assessment?: Assessment;
  /** When its recurring jobs were last saved. Undefined until they have been recalled. */
  savedAt?: number;
  /** Live samples up to this time were already read from stored history. */
  storedUntil: number;
}

/** Serves a learner for each node as a health module, warmed from stored history. */
export function learnerModule(kind: LearnerKind): CreateHealthModule {
  return (context) => {
    const createLearner = kind(context.options);
    const nodes = new Map<string, NodeState>();
    const recall = new Recall(context, systemClock);
    // Each learner draws its own refit times from its own seed, which staggers them.
    let seed = 0;

    const feed = (state: NodeState, sample: LoadSample): void => {
      if (!Number.isFinite(sample.residual)) return;
      const last = state.recent.at(-1);
      if (last && sample.at - last.at > STALE_MS) state.learner = state.savedAt = undefined;
      state.learner ??= createLearner({
        horizon: FORECAST_STEPS,
        stepMs: 1000,
        random: seededRandom(++seed),
      });
      state.learner.observe(sample.residual, sample.at);
      if (state.recent.push(sample) > UNSTORED_SAMPLES) state.recent.shift();
      state.assessment = undefined;
    };

    const keepRecurringWork = (node: string, state: NodeState): void => {
      const { learner, recent, savedAt } = state;
      if (!learner?.recurring) return;
      const now = learner.recurring.until;
      if (savedAt === undefined) {
        const recalled = recall.load(node, recent);
        if (recalled) [learner.recurring, state.savedAt] = [recalled, now];
      } else if (Math.abs(now - savedAt) > SAVE_MS) {
        recall.save(node, learner.recurring);
        state.savedAt = now;
      }
    };

    const stateOf = (node: string): NodeState => {
      let state = nodes.get(node);
      if (state) return state;
      const stored = context.history(node, WARM_UP_SAMPLES);
      state = { recent: [], storedUntil: stored.at(-1)?.at ?? -Infinity };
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
        if (state.assessment) return state.assessment;
        keepRecurringWork(node, state);
        const forecast = Array.from(state.learner.forecast(), toFraction);
        const stalls = state.learner.recurring?.stalls(FORECAST_STEPS);
        return (state.assessment = stalls?.length ? { forecast, stalls } : { forecast });
      },
      forget: (node) => void nodes.delete(node),
      close() {
        for (const [node, { learner, savedAt }] of nodes) {
          if (learner?.recurring && savedAt !== undefined) recall.save(node, learner.recurring);
        }
      },
    };
  };
}
