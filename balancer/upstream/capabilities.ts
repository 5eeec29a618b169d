import type { Capability } from '../../src/chains/adapter.js';
import type { Call } from '../../src/chains/call.js';
import type { Clock } from '../../src/clock.js';
import type { NodeConfig } from '../../src/config/pool-schema.js';

export interface KnownCapability extends Capability {
  readonly source: 'config' | 'probe';
  /** In plain words, such as `keeps state from block 2000`. */
  readonly description: string;
}

interface Belief extends Capability {
  /** 0 or 1 for a feature, the oldest block for history, and the largest size for a cap. */
  readonly value: number;
  /** The node's height when it was checked. */
  readonly height: number;
  readonly until: number;
}

/** How far back a node has one kind of data. A pruned node's bound moves up with its head. */
export interface HistoryBound {
  /** It surely has every block from this one on. */
  readonly keepsFrom: number;
  /** It surely has none under this one. */
  readonly lacksBelow: number;
}

type Declared = Pick<NodeConfig, 'keeps' | 'lacks' | 'caps'>;

/** The node may be upgraded, or swapped for an archive. */
const BELIEF_LASTS_MS = 600_000;
/** Clients can prompt checks, so one that could not tell is not soon repeated. */
const CHECK_AGAIN_AFTER_MS = 60_000;
const MAX_BELIEFS = 256;

/** What a node can do, by its config and by the balancer's own probes, never by a client's call. */
export class Capabilities {
  private readonly beliefs = new Map<string, Belief>();
  private readonly checks = new Map<string, { nextAt: number; running?: Promise<void> }>();

  constructor(
    public declared: Declared,
    private readonly clock: Clock,
  ) {}

  /** False only when the node, whose head is at `height`, is known to be unable to answer. */
  allow({ feature, history, size }: Call, height: number): boolean {
    if (feature !== undefined && this.lacks(feature)) return false;
    if (history && history.from < (this.history(history.kind, height)?.lacksBelow ?? 0))
      return false;
    return !size || size.amount <= this.cap(size.cap);
  }

  history(kind: string, height: number): HistoryBound | undefined {
    const blocks = this.declared.keeps[kind];
    if (blocks !== undefined) {
      return { keepsFrom: height - blocks + 1, lacksBelow: height - blocks + 1 };
    }
    const belief = this.believed('history', kind);
    if (!belief) return undefined;
    const { value } = belief;
    const moved = value > 1 ? Math.max(0, height - belief.height) : 0;
    return { keepsFrom: value + moved, lacksBelow: value };
  }

  cap(name: string): number {
    return this.declared.caps[name] ?? this.believed('cap', name)?.value ?? Infinity;
  }

  /** Runs `check` unless that was done lately, and believes what it finds. Gives the check under way. */
  suspect(
    { kind, name }: Capability,
    height: number,
    check: () => Promise<number | undefined> | undefined,
  ): Promise<void> | undefined {
    const key = `${kind} ${name}`;
    const now = this.clock.now();
    const last = this.checks.get(key);
    if (last ? (last.running ?? now < last.nextAt) : this.checks.size >= MAX_BELIEFS)
      return last?.running;
    const running = Promise.resolve(check())
      .catch(() => undefined)
      .then((value) => {
        const until = now + (value === undefined ? CHECK_AGAIN_AFTER_MS : BELIEF_LASTS_MS);
        this.checks.set(key, { nextAt: until });
        if (value !== undefined) this.beliefs.set(key, { kind, name, value, height, until });
      });
    this.checks.set(key, { nextAt: now, running });
    return running;
  }

  /** A node that was away may come back as another program. */
  forget(): void {
    this.beliefs.clear();
    this.checks.clear();
  }

  list(): KnownCapability[] {
    const { keeps, lacks, caps } = this.declared;
    const declared = [
      ...lacks.map((name) => described({ kind: 'feature', name, value: 0 })),
      ...Object.entries(caps).map(([name, value]) => described({ kind: 'cap', name, value })),
      ...Object.entries(keeps).map(([name, blocks = 0]) => ({
        kind: 'history' as const,
        name,
        description: `keeps ${name} for the last ${blocks} blocks`,
      })),
    ];
    const probed = [...this.beliefs.values()].filter(({ until }) => until > this.clock.now());
    return [
      ...declared.map((known) => ({ ...known, source: 'config' as const })),
      ...probed.map((belief) => ({ ...described(belief), source: 'probe' as const })),
    ];
  }

  private lacks(feature: string): boolean {
    const { lacks } = this.declared;
    if (lacks.length > 0 && lacks.includes(feature.toLowerCase())) return true;
    return this.believed('feature', feature)?.value === 0;
  }

  private believed(kind: Capability['kind'], name: string): Belief | undefined {
    const belief = this.beliefs.size > 0 ? this.beliefs.get(`${kind} ${name}`) : undefined;
    return belief && belief.until > this.clock.now() ? belief : undefined;
  }
}

function described({
  kind,
  name,
  value,
}: Omit<Belief, 'height' | 'until'>): Omit<KnownCapability, 'source'> {
  const descriptions = {
    feature: `${value === 0 ? 'lacks' : 'has'} ${name}`,
    history: value <= 1 ? `keeps all ${name}` : `keeps ${name} from block ${value}`,
    cap: value === Infinity ? `has no cap on ${name}` : `caps ${name} at ${value}`,
  };
  return { kind, name, description: descriptions[kind] };
}
