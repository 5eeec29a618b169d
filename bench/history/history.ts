/** Milliseconds on the system's monotonic clock, which all processes of a run share. */
export const timestamp = (): number => Number(process.hrtime.bigint()) / 1e6;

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
  /** Read on a block that is not the network's, or altered on a route that needs agreement. */
  readonly flaw?: 'stray' | 'altered';
}

export interface FailedRead extends Period {
  readonly ledger: string;
  readonly name: string;
  readonly reason: string;
  /** Set when a streamed answer broke off, which no balancer can mend: the node that sent it. */
  readonly cutOffBy?: string;
}

/** A write that a client was told had been taken. */
export interface AcknowledgedWrite {
  readonly at: number;
  readonly ledger: string;
  readonly name: string;
  readonly id: string;
}

/** A balancer's record that it gave up the served block. */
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
  /** The reads that stand for all the others: see `ReadLog`. */
  readonly reads: Read[];
  readonly failedReads: FailedRead[];
  readonly falls: Fall[];
  readonly outages: Outage[];
  /** The tag of each node-signed write, once for every time that a node applied it. */
  appliedWrites: readonly string[];
  /** The acknowledged writes that were in no block when the run ended. */
  readonly missingWrites: AcknowledgedWrite[];
  /** The ids of the writes that a balancer reported as lost. */
  readonly reportedWrites: Set<string>;
}
