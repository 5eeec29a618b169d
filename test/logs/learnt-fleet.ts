import { expect } from 'vitest';
import { VirtualFleet, type FleetOptions } from '../../bench/logs/virtual-fleet.js';

const LEARNT_SECONDS = 320;
const never = () => Promise.reject(new Error('This test needs no training.'));

/** What a balancer has saved once it has learnt one simulated node's log. */
export async function learnOneLog() {
  const saved = new Map<string, Uint8Array>();
  await new VirtualFleet({ names: ['a'], saved }).run(LEARNT_SECONDS);
  return [...saved.values()][0]!;
}

/** A restarted balancer. Its nodes log what `a` did, so the one saved state serves them all. */
export async function restartWith(state: Uint8Array, options: Partial<FleetOptions> = {}) {
  const names = ['a', 'b', 'c'];
  const saved = new Map(names.map((name) => [`["${name}","/asch/logs/debug.log"]`, state]));
  const fleet = new VirtualFleet({ names, saved, identical: true, train: never, ...options });
  for (const node of fleet.nodes) node.connected = false;
  await fleet.run(LEARNT_SECONDS);
  for (const node of fleet.nodes) node.connected = true;
  await fleet.run(30);
  const penalties = () => fleet.nodes.map(({ assessment }) => assessment!.penalty!);
  expect(penalties()).toEqual([0, 0, 0]);
  return { fleet, a: fleet.nodes[0]!, penalties };
}
