import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { checkedAssessment } from '../../src/health/assessment.js';
import type { Assessment } from '../../src/health/module.js';
import { unpackSamples } from '../../src/health/packed-samples.js';
import { importModule } from '../../src/health/registry.js';
import { callStore } from '../../src/store/calls.js';
import type { Assessments, ThreadData, ThreadRequest, Update } from './module-messages.js';

/** A node is assessed after each sample, and this often when none comes. */
const REASSESS_MS = 1200;
const DUE = -Infinity;

const parent = parentPort as MessagePort;
const { spec, store, progress } = workerData as ThreadData;
const assessedAt = new Map<string, number>();

const create = await importModule(spec.source);
const module = await create({
  options: spec.options,
  history: (node, limit) => unpackSamples(callStore(store, 'samples', node, limit)),
  rollups: (node, limit) => callStore(store, 'rollups', node, limit),
  load: (key) => callStore(store, 'load', spec.name, key),
  save: (key, state) => callStore(store, 'save', spec.name, key, state),
});

function apply([node, news]: Update): void {
  if (news === 'left') {
    assessedAt.delete(node);
    module.forget?.(node);
  } else if (news === 'joined') {
    assessedAt.set(node, DUE);
  } else {
    if (news.type === 'sample') assessedAt.set(node, DUE);
    module.observe(node, news);
  }
  Atomics.add(progress, 0, 1);
}

function assessDueNodes(): Assessments {
  const now = performance.now();
  const assessments: [string, Assessment][] = [];
  for (const [node, at] of assessedAt) {
    if (now - at < REASSESS_MS) continue;
    assessedAt.set(node, now);
    assessments.push([node, checkedAssessment(module.assess(node))]);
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
