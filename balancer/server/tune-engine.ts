import { createHook } from 'node:async_hooks';
import { setFlagsFromString } from 'node:v8';

const kept: object[] = [];

/** Sets V8 up for a proxy. It affects the whole process, so an embedding program is not made to. */
export function tuneEngine(): void {
  // V8 sees a batch's objects outlive one collection, and would then make them all in the old heap.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // The heap would grow to four times what is alive before a full collection.
  setFlagsFromString('--heap-growing-percent=100');
  keepTicksFast();
}

/**
 * Every socket read and write goes through `process.nextTick`. If a full garbage collection finds
 * none of its records alive, as in any quiet moment, V8 forgets their shape and from then on builds
 * each one in its slow runtime. Holding on to one record prevents that.
 */
function keepTicksFast(): void {
  const hook = createHook({ init: (_id, _type, _trigger, record) => kept.push(record) }).enable();
  process.nextTick(() => undefined);
  hook.disable();
}
