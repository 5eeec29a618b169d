import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import type { OperationCall, StoreLine, StoreMessage } from './calls.js';
import { DatabaseFile } from './database-file.js';
import { Operations } from './operations.js';

const parent = parentPort as MessagePort;
const tell = (message: StoreMessage): void => parent.postMessage(message);
const operations = new Operations(
  new DatabaseFile(workerData as string, (problem) => tell({ problem })),
);

function run({ method, args }: OperationCall): unknown {
  return (operations[method] as (...args: unknown[]) => unknown).apply(operations, args);
}

function serve({ port, answered }: StoreLine): void {
  port.on('message', (call: OperationCall) => {
    port.postMessage(run(call));
    Atomics.store(answered, 0, 1);
    Atomics.notify(answered, 0);
  });
}

parent.on('message', (message: OperationCall | StoreLine) => {
  if ('port' in message) serve(message);
  else tell({ result: run(message) });
});
