import type { Clock } from '../../../src/clock.js';

/** `warn` needs attention. `bad` fails clients, or means that a node cannot be used. */
export type Severity = 'warn' | 'bad';

interface Trouble {
  /** A fixed word such as `busy`. It is also the kind of the event that announces it. */
  readonly kind: string;
  readonly severity: Severity;
  /** A plain sentence that names its subject. */
  readonly reason: string;
  readonly pool?: string;
  readonly ledger?: string;
  readonly node?: string;
}

/** Something that looks wrong at this moment. */
export interface Symptom extends Trouble {
  /** Symptoms of one topic are stages of one condition, as when a node is down and then starting. */
  readonly topic: string;
  /** How long it must last to count. */
  readonly afterMs?: number;
  /** What the timeline says when it is over. Without it, the timeline is left to whoever found it. */
  readonly ending?: string;
  /** Whoever found it has told the timeline of its start, but will not tell of its end. */
  readonly isOnRecord?: boolean;
}

/** A symptom that has lasted, until it has stayed away. */
export interface Condition extends Trouble {
  /** Unix milliseconds. */
  readonly since: number;
  /** The symptom has gone, but not yet for long enough to trust that. */
  readonly clearing: boolean;
}

export type Change =
  | { readonly type: 'began'; readonly symptom: Symptom }
  | { readonly type: 'ended'; readonly symptom: Symptom; readonly lastedMs: number };

type Subject = Pick<Symptom, 'pool' | 'node' | 'topic'>;

interface Episode {
  symptom: Symptom;
  readonly firstSeenAt: number;
  readonly since: number;
  /** When the present stage was first seen. */
  stageAt: number;
  goneAt: number | undefined;
  isCondition: boolean;
  readonly announced: Set<string>;
}

/** Probes of a node's ledgers come in moments apart, and should make one entry. */
const SETTLE_MS = 500;
const FIRST_HOLD_MS = 3000;
const LONGEST_HOLD_MS = 90_000;
const RELAPSE_MS = 300_000;

const keyOf = ({ pool = '', node = '', topic }: Subject): string => `${pool} ${node} ${topic}`;

const stageOf = ({ kind, ledger }: Symptom): string =>
  ledger === undefined ? kind : `${kind} ${ledger}`;

/**
 * Turns symptoms into conditions that do not flap. A condition ends once its symptom has stayed
 * away for a hold of 3 s. Each relapse within five minutes triples the hold, so a node that fails
 * every 20 s soon makes one long condition, and not an entry for each failure.
 */
export class Conditions {
  private readonly episodes = new Map<string, Episode>();
  private readonly ended = new Map<string, { at: number; holdMs: number }>();

  constructor(private readonly clock: Clock) {}

  list(): Condition[] {
    return [...this.episodes.values()]
      .filter(({ isCondition }) => isCondition)
      .map(({ symptom: { kind, severity, reason, pool, ledger, node }, since, goneAt }) => {
        return {
          kind,
          severity,
          reason,
          pool,
          ledger,
          node,
          since,
          clearing: goneAt !== undefined,
        };
      });
  }

  /** Whether the last update had this symptom, be it a condition yet or not. */
  wasSeen(subject: Subject): boolean {
    const episode = this.episodes.get(keyOf(subject));
    return episode !== undefined && episode.goneAt === undefined;
  }

  /** Takes every symptom that is present now, and gives what the timeline should be told. */
  update(symptoms: readonly Symptom[]): Change[] {
    const now = this.clock.now();
    const present = new Set(symptoms.map((symptom) => this.see(symptom, now)));
    const changes: Change[] = [];
    for (const [key, episode] of this.episodes) {
      if (!present.has(key)) episode.goneAt ??= now;
      const { symptom, goneAt, announced } = episode;
      const lasted = (goneAt ?? now) - episode.stageAt >= (symptom.afterMs ?? 0);
      episode.isCondition ||= lasted && goneAt === undefined;
      if (!episode.isCondition) {
        if (goneAt !== undefined) this.episodes.delete(key);
        continue;
      }
      // What was said of every ledger at once is not said again of the last one to come back.
      const isKnown = announced.has(stageOf(symptom)) || announced.has(symptom.kind);
      const isNews = !isKnown && (lasted || announced.size === 0);
      if (isNews && now - episode.stageAt >= SETTLE_MS) {
        announced.add(stageOf(symptom));
        changes.push({ type: 'began', symptom });
      }
      const holdMs = this.holdOf(key, episode);
      if (goneAt === undefined || now - goneAt < holdMs) continue;
      this.episodes.delete(key);
      this.ended.set(key, { at: now, holdMs });
      changes.push({ type: 'ended', symptom, lastedMs: goneAt - episode.firstSeenAt });
    }
    for (const [key, { at }] of this.ended) {
      if (now - at > RELAPSE_MS && !this.episodes.has(key)) this.ended.delete(key);
    }
    return changes;
  }

  /** Drops conditions with no word of their end, as when a node has left without recovering. */
  forget(isDropped: (symptom: Symptom) => boolean): void {
    for (const [key, { symptom }] of this.episodes)
      if (isDropped(symptom)) this.episodes.delete(key);
  }

  private holdOf(key: string, { firstSeenAt }: Episode): number {
    const before = this.ended.get(key);
    const isRelapse = before !== undefined && firstSeenAt - before.at < RELAPSE_MS;
    return isRelapse ? Math.min(3 * before.holdMs, LONGEST_HOLD_MS) : FIRST_HOLD_MS;
  }

  private see(symptom: Symptom, now: number): string {
    const key = keyOf(symptom);
    const episode = this.episodes.get(key) ?? {
      symptom,
      firstSeenAt: now,
      since: this.clock.wall(),
      stageAt: now,
      goneAt: undefined,
      isCondition: false,
      announced: new Set(),
    };
    if (stageOf(episode.symptom) !== stageOf(symptom)) episode.stageAt = now;
    episode.symptom = symptom;
    episode.goneAt = undefined;
    this.episodes.set(key, episode);
    return key;
  }
}
