import type { Replica } from '../../consensus/replica.js';
import type { Request } from '../request.js';

/** What `chainvane writes` shows. It holds no body. */
export interface WriteStatus {
  readonly state: 'pending' | 'lost';
  readonly ledger: string;
  readonly transaction: string;
  readonly requestId: string;
  readonly route: string;
  readonly client: string | null;
  /** The node that acknowledged it. */
  readonly node: string;
  /** Unix milliseconds. */
  readonly acknowledgedAt: number;
  readonly resends: number;
  /** Why it is held to be lost. */
  readonly reason: string | null;
}

/** What a kept request costs beside its body. */
const OVERHEAD_BYTES = 2048;

/** One transaction that a node has acknowledged. */
export class TrackedWrite {
  state: 'pending' | 'confirmed' | 'lost' = 'pending';
  /** The block in which it was last confirmed. */
  height = -1;
  /** Set for a signed write. One that a node signed holds a secret, and is never kept. */
  resendable: Request | undefined;
  readonly bytes: number;
  readonly owner: string;
  readonly requestId: string;
  /** Monotonic. */
  pendingSince: number;
  checkAt = Infinity;
  /** The served height when it was first missed by the nodes that should have had it. */
  missingSince: number | undefined;
  resends = 0;
  reason: string | undefined;
  private readonly shown: Pick<
    WriteStatus,
    'ledger' | 'route' | 'client' | 'node' | 'acknowledgedAt'
  >;
  private listeners: ((outcome: number | 'lost') => void)[] = [];

  constructor(
    readonly id: string,
    request: Request,
    /** The node that last took it. */
    public taker: Replica,
    /** How many transactions its request held. */
    count: number,
  ) {
    const { call, ledger, client, trace } = request;
    const again =
      call.kind === 'signed-write'
        ? (call.resend?.(id) ?? (count === 1 ? call : undefined))
        : undefined;
    this.resendable = again && request.detach(again);
    this.bytes = OVERHEAD_BYTES + (call.request.body?.length ?? 0) / count;
    this.owner = client.key;
    this.requestId = trace.id;
    this.pendingSince = ledger.clock.now();
    this.shown = {
      ledger: ledger.name,
      route: call.route,
      client: client.config?.name ?? null,
      node: taker.node.name,
      acknowledgedAt: ledger.clock.wall(),
    };
  }

  outcome(): Promise<number | 'lost'> {
    if (this.state === 'confirmed') return Promise.resolve(this.height);
    return new Promise((resolve) => this.listeners.push(resolve));
  }

  settle(outcome: number | 'lost'): void {
    this.state = outcome === 'lost' ? outcome : 'confirmed';
    if (outcome !== 'lost') this.height = outcome;
    for (const listener of this.listeners.splice(0)) listener(outcome);
  }

  status(): WriteStatus {
    const { id: transaction, requestId, resends, reason = null } = this;
    const state = this.state === 'lost' ? 'lost' : 'pending';
    return { state, transaction, requestId, ...this.shown, resends, reason };
  }
}
