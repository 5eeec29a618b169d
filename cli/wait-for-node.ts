import { setTimeout as sleep } from 'node:timers/promises';
import type { NodeStatus } from '../balancer/admin/status.js';
import { UserError } from '../src/errors.js';
import type { AdminClient } from './admin-client.js';

const POLL_MS = 100;

/** Polls until `pending` names nothing that the node still has to do. */
export async function waitForNode(
  admin: AdminClient,
  name: string,
  timeout: number,
  pending: (node: NodeStatus) => string | undefined,
): Promise<void> {
  const deadline = performance.now() + timeout;
  for (;;) {
    const node = await admin.node(name);
    const reason = node ? pending(node) : 'is no longer in the config';
    if (reason === undefined) return;
    if (performance.now() > deadline) throw new UserError(`gave up waiting: ${name} ${reason}`);
    await sleep(POLL_MS);
  }
}
