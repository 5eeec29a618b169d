import type { ChainTime } from './chain-time.js';
import type { Tip } from './tip.js';

/** When a node was first seen at a height. */
export interface Step {
  readonly height: number;
  /** Monotonic milliseconds. */
  readonly at: number;
}

/** A node's head, and how it got there. */
export interface Progress {
  readonly tip: Tip;
  /** Its recent steps on its present branch, oldest first. The last is its tip. */
  readonly steps: readonly Step[];
}

/** Longer than any budget for keeping up. */
const STEPS_LAST_MS = 20_000;

/** Adds a step. Of the old steps only two are kept, which show that the node was growing. */
export function withStep(steps: readonly Step[], step: Step): Step[] {
  const old = steps.findLastIndex(({ at }) => step.at - at > STEPS_LAST_MS);
  return [...steps.slice(Math.max(0, old - 1)), step];
}

export function movedAt({ steps }: Progress): number {
  return steps.at(-1)?.at ?? -Infinity;
}

/** Whether the node has held a block above `height` for longer than others may take to get it. */
export function hasLongLed({ steps }: Progress, height: number, time: ChainTime): boolean {
  const first = steps.find((step) => step.height > height);
  return first !== undefined && time.now - first.at > time.budget;
}

/** Whether the node went on adding blocks above `height`, rather than showing some once. */
export function isGrowing({ steps }: Progress, height: number): boolean {
  return (steps.at(-2)?.height ?? -1) > height;
}

/** Whether `other` has stopped keeping up with `leader`. A current tip always keeps up. */
export function outruns(leader: Progress, other: Progress, time: ChainTime): boolean {
  const { head } = other.tip;
  return hasLongLed(leader, head.height, time) && !time.isCurrent(head);
}
