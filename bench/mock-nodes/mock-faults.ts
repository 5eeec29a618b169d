import type { FaultyFleet } from '../history/ledger-faults.js';
import type { Fault } from '../history/subject.js';
import type { MockFaults, MockNode } from './mock-node.js';

/** Too large for the balancer to hold, so it is streamed. */
const LARGE_BYTES = 1_200_000;

/** How a mock node can answer badly, whichever API it serves. */
export function mockFaults(fleet: FaultyFleet<MockNode>): Fault[] {
  const { blockTime } = fleet;
  const faults: Record<string, MockFaults> = {
    'alters answers': { altersOneIn: 3 },
    'has a fast clock': { clockAheadMs: 3 * blockTime },
    'gives large answers': { padsTo: LARGE_BYTES },
    syncs: { syncing: true },
    hangs: { hangs: true },
    'is slower than a block': { slowMs: 1.2 * blockTime },
    'answers with HTML': { answer: 'html' },
    'cuts answers off': { answer: 'cut-off' },
    'drops connections': { answer: 'drop' },
  };
  return Object.entries(faults).map(([name, fault]) => {
    return { name, strikes: 'one', start: fleet.untilRestart((node) => (node.faults = fault)) };
  });
}
