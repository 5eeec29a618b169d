/** Unix milliseconds, finely enough to order the requests of one process. */
export const timestamp = (): number => performance.timeOrigin + performance.now();

export interface Period {
  readonly start: number;
  readonly end: number;
}

export interface Read extends Period {
  readonly ledger: string;
  /** The kind of request, for reports. */
  readonly name: string;
  readonly node: string | undefined;
  /** The height that the node really read at. Undefined for answers that cannot change. */
  readonly height: number | undefined;
  /** The height that the balancer claims. */
  readonly label: number | undefined;
}

export interface FailedRead extends Period {
  readonly ledger: string;
  readonly name: string;
  readonly reason: string;
}

/** A balancer's record that it let the served height fall. */
export interface Fall {
  readonly at: number;
  readonly ledger: string;
  readonly message: string;
}

/** Lasts from the start of a fault until the balancers show that it has healed. */
export interface Outage extends Period {
  readonly fault: string;
  readonly nodes: readonly string[];
  /** Undefined when every ledger is affected. */
  readonly ledger: string | undefined;
  readonly mayFall: boolean;
}

/** What happened in a run, as clients, nodes and the schedule saw it. */
export interface History {
  readonly nodes: readonly string[];
  readonly reads: Read[];
  readonly failedReads: FailedRead[];
  readonly falls: Fall[];
  readonly outages: Outage[];
  /** The tag of each write, once for every time that a node applied it. */
  readonly appliedWrites: readonly string[];
}
