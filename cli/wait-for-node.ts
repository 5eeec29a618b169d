import { setTimeout as sleep } from 'node:timers/promises';
import type { NodeStatus } from '../balancer/admin/status.js';
import { UserError } from '../src/errors.js';
import type { AdminClient } from './admin-client.js';

const POLL_MS = 100;
/** A large fleet's status is dear for the balancer to make. */
const PAUSE_PER_MS_SPENT = 10;

/** Polls until `pending` names nothing that the node still has to do. */
export async function waitForNode(
  admin: AdminClient,
  name: string,
  timeout: number,
  pending: (node: NodeStatus) => string | undefined,
): Promise<void> {
  const deadline = performance.now() + timeout;
  for (;;) {
    const askedAt = performance.now();
    const node = await admin.node(name);
    if (!node) throw new UserError(`gave up waiting: ${name} is no longer in the config`);
    const reason = pending(node);
    if (reason === undefined) return;
    if (performance.now() > deadline) throw new UserError(`gave up waiting: ${name} ${reason}`);
    const pause = PAUSE_PER_MS_SPENT * (performance.now() - askedAt);
    await sleep(Math.max(POLL_MS, Math.min(pause, 1000)));
  }
}
