import { firstShortHour, PLAN_HOURS, type PoolPlan } from './capacity-plan.js';

/** What a plan comes to, in sentences. */
export function* summarisePlan(
  { pool, nodes, hours, quietest, memory, note }: PoolPlan,
  formatTime: (at: number) => string,
): Generator<string> {
  const counted = (count: number): string => `${count} ${count === 1 ? 'node' : 'nodes'}`;
  yield `Pool ${pool} has ${counted(nodes)} in service.`;
  if (hours.some(({ capacity }) => capacity !== null)) {
    const most = Math.max(...hours.map(({ nodesNeeded }) => nodesNeeded ?? 0));
    const short = firstShortHour(hours, PLAN_HOURS);
    const fragile = hours.filter(({ survivesLoss }) => !survivesLoss);
    yield short
      ? `It is short of nodes from ${formatTime(short.from)}, and needs up to ${most}.`
      : `It needs at most ${counted(most)} in the next ${hours.length} hours.`;
    yield fragile[0]
      ? `It cannot lose a node in ${fragile.length} of the ${hours.length} hours, first from ${formatTime(fragile[0].from)}.`
      : 'It can lose any one node at any hour.';
  }
  if (quietest)
    yield `The quietest window is ${formatTime(quietest.from)} to ${formatTime(quietest.to)}.`;
  for (const { node, fullAt } of memory)
    yield `${node} is expected to run out of memory at ${formatTime(fullAt)}.`;
  if (note !== null) yield note;
}
