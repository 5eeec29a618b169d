// A health module that takes traffic from a node whose memory is about to run out.
//
//   health:
//     detectors: [./memory-leak-detector.js]
//     options:
//       ./memory-leak-detector.js: { warnSeconds: 300 }

/** @import { CreateHealthModule, LoadSample } from 'chainvane/health' */

/** Agents send one sample a second. */
const WINDOW = 60;

/** @type {CreateHealthModule} */
export default function createDetector({ options }) {
  const warnSeconds = Number(options.warnSeconds ?? 300);
  /** @type {Map<string, { samples: LoadSample[], since?: number }>} */
  const nodes = new Map();

  return {
    observe(node, observation) {
      if (observation.type !== 'sample') return;
      const state = nodes.get(node) ?? { samples: [] };
      state.samples = [...state.samples, observation].slice(-WINDOW);
      nodes.set(node, state);
    },

    assess(node) {
      const state = nodes.get(node);
      if (!state || state.samples.length < WINDOW) return { note: 'Watching memory.' };
      const [first, last] = [state.samples[0], state.samples[WINDOW - 1]];
      const growth = (last.memory - first.memory) / (WINDOW - 1);
      const secondsLeft = growth > 0 ? (1 - last.memory) / growth : Infinity;
      // Keeping the anomaly's time fixed makes it one event, however long it lasts.
      state.since = secondsLeft < warnSeconds ? (state.since ?? last.at) : undefined;
      if (state.since === undefined) return undefined;
      const message = `Memory will be full in ${Math.round(secondsLeft)} s at this rate.`;
      return {
        penalty: 1 - secondsLeft / warnSeconds,
        anomalies: [{ at: state.since, kind: 'memory-leak', message }],
      };
    },

    forget: (node) => void nodes.delete(node),
  };
}
