import { createHook } from 'node:async_hooks';

const kept: object[] = [];

/**
 * Every socket read and write goes through `process.nextTick`. If a full garbage collection finds
 * none of its records alive, as in any quiet moment, V8 forgets their shape and from then on builds
 * each one in its slow runtime. Holding on to one record prevents that.
 */
export function keepTicksFast(): void {
  const hook = createHook({ init: (_id, _type, _trigger, record) => kept.push(record) }).enable();
  process.nextTick(() => undefined);
  hook.disable();
}
