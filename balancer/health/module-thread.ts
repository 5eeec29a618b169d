import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { checkedAssessment, checkedModule } from '../../src/health/assessment.js';
import type { LoadSample } from '../../src/health/module.js';
import { unpackSamples } from '../../src/health/packed-samples.js';
import { importModule } from '../../src/health/registry.js';
import { callStore } from '../../src/store/calls.js';
import type {
  Assessments,
  DatedAssessment,
  ThreadData,
  ThreadRequest,
  Update,
} from './module-messages.js';

/** A node is assessed after each sample, and this often when none comes. */
const REASSESS_MS = 1200;
const DUE = -Infinity;

const parent = parentPort as MessagePort;
const { spec, store, progress } = workerData as ThreadData;
const assessedAt = new Map<string, number>();
const sampledAt = new Map<string, number>();

/** Our own traffic is noise to a forecaster, and it moves away from whatever is foreseen. */
function forModule(sample: LoadSample): LoadSample {
  if (spec.role === 'detector') return sample;
  return { ...sample, residual: sample.available ?? sample.residual };
}

const create = await importModule(spec.source);
const module = checkedModule(
  await create({
    options: spec.options,
    history: (node, limit) =>
      unpackSamples(callStore(store, 'samples', node, limit)).map(forModule),
    rollups: (node, limit) => callStore(store, 'rollups', node, limit),
    load: (key) => callStore(store, 'load', spec.name, key),
    save: (key, state) => callStore(store, 'save', spec.name, key, state),
  }),
);

function apply([node, news]: Update): void {
  if (news === 'left') {
    assessedAt.delete(node);
    sampledAt.delete(node);
    module.forget?.(node);
  } else if (news === 'joined') {
    assessedAt.set(node, DUE);
  } else if (news.type === 'sample') {
    assessedAt.set(node, DUE);
    sampledAt.set(node, news.at);
    module.observe(node, forModule(news));
  } else {
    module.observe(node, news);
  }
  Atomics.add(progress, 0, 1);
}

function assessDueNodes(): Assessments {
  const now = performance.now();
  const assessments: [string, DatedAssessment][] = [];
  for (const [node, at] of assessedAt) {
    if (now - at < REASSESS_MS) continue;
    assessedAt.set(node, now);
    const assessment = checkedAssessment(module.assess(node));
    assessments.push([node, { ...assessment, sampleAt: sampledAt.get(node) }]);
    Atomics.add(progress, 0, 1);
  }
  return assessments;
}

async function close(): Promise<void> {
  await module.close?.();
  // On a worker, this ends the thread alone.
  process.exit();
}

// Whatever the module throws ends this thread, and the supervisor sets the module aside.
Atomics.add(progress, 0, 1);
parent.on('message', (request: ThreadRequest) => {
  if (request === 'close') return void close();
  request.forEach(apply);
  parent.postMessage(assessDueNodes());
});
