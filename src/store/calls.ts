import { type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import type { Operations } from './operations.js';

export type Method = keyof Operations;
export type Args<Name extends Method> = Parameters<Operations[Name]>;
export type Result<Name extends Method> = ReturnType<Operations[Name]>;

export interface OperationCall {
  readonly method: Method;
  readonly args: unknown[];
}

/** A private line to the store's thread, which raises `answered` after each reply. */
export interface StoreLine {
  readonly port: MessagePort;
  readonly answered: Int32Array;
}

export type StoreMessage = { readonly result: unknown } | { readonly problem: string | undefined };

/**
 * Calls the store from a worker thread, and waits. Modules reach SQLite this way because a hung
 * module's thread is terminated, which is not safe in the middle of native code.
 */
export function callStore<Name extends Method>(
  { port, answered }: StoreLine,
  method: Name,
  ...args: Args<Name>
): Result<Name> {
  Atomics.store(answered, 0, 0);
  port.postMessage({ method, args } satisfies OperationCall);
  while (Atomics.load(answered, 0) === 0) Atomics.wait(answered, 0, 0);
  return receiveMessageOnPort(port)?.message as Result<Name>;
}
