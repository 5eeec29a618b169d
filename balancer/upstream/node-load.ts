/** The traffic that this balancer puts on one node. Attempts write it, and policies read it. */
export class NodeLoad {
  inFlight = 0;
  /** The expected milliseconds of all requests in flight. */
  work = 0;
  /** The expected milliseconds of all requests finished so far. */
  workDone = 0;
  /** Attempts finished so far. */
  requests = 0;
  /** A moving average, in milliseconds. */
  latency: number | undefined;
  /** Open tunnels and long polls. */
  sessions = 0;
  /** The node asked to be left alone until this monotonic time. */
  throttledUntil = 0;
}
