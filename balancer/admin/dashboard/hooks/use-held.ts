import { useRef, useState } from 'preact/hooks';

interface Held<Value> {
  readonly value: Value;
  readonly isHeld: boolean;
  /** For the element that shows the value. */
  readonly pointer: { onPointerEnter(): void; onPointerLeave(): void };
}

/**
 * Keeps a list as it is while the pointer is over it, so that a click lands on what was aimed at.
 * A change of `choice` is the operator's own doing, and is let through.
 */
export function useHeld<Value>(value: Value, choice: string): Held<Value> {
  const [isHeld, setHeld] = useState(false);
  const kept = useRef({ value, choice });
  if (!isHeld || kept.current.choice !== choice || kept.current.value === undefined) {
    kept.current = { value, choice };
  }
  return {
    value: kept.current.value,
    isHeld,
    pointer: { onPointerEnter: () => setHeld(true), onPointerLeave: () => setHeld(false) },
  };
}
