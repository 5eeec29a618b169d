import { refusals, type Refusal } from '../../src/chains/refusal.js';
import type { Ledger } from '../consensus/ledger.js';
import { canServe, type View } from '../consensus/view.js';
import { respondNow, type Service } from './service.js';

const LONGEST_WAIT_MS = 5000;
/** A node's block, or its return, takes at least this long to be noticed. */
const SHORTEST_WAIT_MS = 500;

export interface ViewCondition {
  readonly ledger: Ledger;
  readonly ms: number;
  readonly isMet: (view: View) => boolean;
}

/** How long a read waits for a node to reach its height. */
export function heightWaitFor({ isOpen, time, view }: Ledger): number {
  if (!isOpen || view.height < 0) return LONGEST_WAIT_MS;
  if (view.floor > view.height) return time.budget + SHORTEST_WAIT_MS;
  return Math.max(SHORTEST_WAIT_MS, Math.min(time.blockTime, LONGEST_WAIT_MS));
}

/** Gives the first view that meets a condition, or a refusal when the time is up. */
export const waitForView: Service<ViewCondition, View | Refusal> = (condition, respond) => {
  const { ledger, ms, isMet } = condition;
  if (isMet(ledger.view)) return respondNow(respond, ledger.view);
  const finish = (result: View | Refusal): void => {
    if (!ledger.listeners.delete(listener)) return;
    timer.cancel();
    respond(result);
  };
  const listener = (): void => {
    if (isMet(ledger.view)) finish(ledger.view);
  };
  const timer = ledger.clock.after(Math.ceil(ms), () =>
    finish(ledger.view.usable.length > 0 ? refusals.behind : refusals.noNode),
  );
  ledger.listeners.add(listener);
  return finish;
};

/** The condition that a read could be answered from the served block. */
export function servesFrom(ledger: Ledger, minHeight: number): ViewCondition {
  const isMet = (view: View): boolean => {
    ledger.raiseTo(minHeight);
    return canServe(view) && view.height >= Math.max(minHeight, view.floor);
  };
  return { ledger, ms: heightWaitFor(ledger), isMet };
}
