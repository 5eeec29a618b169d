import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import type { Call, StoreLine, StoreMessage } from './calls.js';
import { DatabaseFile } from './database-file.js';
import { Operations } from './operations.js';

const parent = parentPort as MessagePort;
const tell = (message: StoreMessage): void => parent.postMessage(message);
const operations = new Operations(
  new DatabaseFile(workerData as string, (problem) => tell({ problem })),
);

function run({ method, args }: Call): unknown {
  return (operations[method] as (...args: unknown[]) => unknown).apply(operations, args);
}

function serve({ port, answered }: StoreLine): void {
  port.on('message', (call: Call) => {
    port.postMessage(run(call));
    Atomics.store(answered, 0, 1);
    Atomics.notify(answered, 0);
  });
}

parent.on('message', (message: Call | StoreLine) => {
  if ('port' in message) serve(message);
  else tell({ result: run(message) });
});
