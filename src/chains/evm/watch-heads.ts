import type { Clock, Timer } from '../../clock.js';
import type { NodeClient } from '../adapter.js';
import { NO_ENVELOPE, requestText } from '../jsonrpc/envelope.js';

const RECONNECT_MS = 2000;
/** A socket can die without closing. Polling covers the time that it takes to notice. */
const SILENCE_MS = 120_000;

/** Calls `hint` whenever the node announces a block. Returns a way to stop. */
export function watchHeads(node: NodeClient, clock: Clock, hint: () => void): () => void {
  let timer: Timer | undefined;
  let socket: ReturnType<NodeClient['openSocket']>;
  const schedule = (ms: number, action: () => void): void => {
    timer?.cancel();
    timer = clock.after(ms, action);
  };
  const awaitMessage = (): void => schedule(SILENCE_MS, () => socket?.terminate());
  const connect = (): void => {
    socket = node.openSocket();
    if (socket) awaitMessage();
    socket
      ?.on('open', () => {
        socket?.send(requestText(NO_ENVELOPE, 'eth_subscribe', '["newHeads"]'));
      })
      .on('message', () => {
        awaitMessage();
        hint();
      })
      // Every error is followed by a close.
      .on('error', () => undefined)
      .on('close', () => schedule(RECONNECT_MS, connect));
  };
  connect();
  return () => {
    timer?.cancel();
    socket?.removeAllListeners('close').removeAllListeners('message').terminate();
  };
}
