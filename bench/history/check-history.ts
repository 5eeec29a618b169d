import type { Fall, History, Outage, Period, Read } from './history.js';

export interface Violation {
  readonly kind:
    | 'backwards'
    | 'mislabelled'
    | 'stray'
    | 'altered'
    | 'doubled'
    | 'vanished'
    | 'failed'
    | 'unjustified-fall'
    | 'stuck';
  readonly detail: string;
}

/** A fall is recorded a moment after it happens. */
const FALL_SLACK_MS = 3;

/** Finds every breach of the guarantees in a history. It trusts nothing that a balancer says. */
export function checkHistory(history: History): Violation[] {
  const ledgers = new Set(history.reads.map(({ ledger }) => ledger));
  return [
    ...[...ledgers].flatMap((ledger) => [...backwardsReads(history, ledger)]),
    ...mislabelledReads(history),
    ...falseReads(history),
    ...doubledWrites(history),
    ...vanishedWrites(history),
    ...needlessFailures(history),
    ...unjustifiedFalls(history),
  ];
}

/**
 * A read is owed the height of every read that ended before it began, unless a fall was recorded
 * between the start of the earlier one and the end of the later one.
 */
function* backwardsReads(history: History, ledger: string): Generator<Violation> {
  const falls = history.falls.filter((fall) => fall.ledger === ledger).sort((a, b) => a.at - b.at);
  const fallsBefore = (time: number): number => falls.findLastIndex(({ at }) => at <= time) + 1;
  const reads = history.reads.filter((read) => read.ledger === ledger && read.height !== undefined);
  const byEnd = reads.toSorted((a, b) => a.end - b.end);
  /** The highest finished read that began after each number of falls. */
  const highest: (Read | undefined)[] = [];
  let finished = 0;
  for (const read of reads.sort((a, b) => a.start - b.start)) {
    for (let done = byEnd[finished]; done && done.end < read.start; done = byEnd[++finished]) {
      const era = fallsBefore(done.start - FALL_SLACK_MS);
      if (heightOf(done) > heightOf(highest[era])) highest[era] = done;
    }
    const owed = highest[fallsBefore(read.end + FALL_SLACK_MS)];
    if (!owed || heightOf(read) >= heightOf(owed)) continue;
    const detail = `${describe(read)} came after ${describe(owed)}${during(history, read)}`;
    yield { kind: 'backwards', detail };
  }
}

function* mislabelledReads(history: History): Generator<Violation> {
  for (const read of history.reads) {
    if (read.height === undefined || (read.label ?? Infinity) <= read.height) continue;
    const detail = `${describe(read)} was labelled ${read.label ?? 'not at all'}`;
    yield { kind: 'mislabelled', detail: detail + during(history, read) };
  }
}

/** Where a fall is justified, the branch that was served may be the one that lost. */
function* falseReads(history: History): Generator<Violation> {
  for (const read of history.reads) {
    if (read.flaw === undefined) continue;
    const mayLose = outagesOf(history, read.ledger, read).some(({ mayFall }) => mayFall);
    if (read.flaw === 'stray' && mayLose) continue;
    yield { kind: read.flaw, detail: describe(read) + during(history, read) };
  }
}

function* vanishedWrites(history: History): Generator<Violation> {
  const { missingWrites, reportedWrites } = history;
  for (const { id, name, at } of missingWrites) {
    if (reportedWrites.has(id)) continue;
    const detail = `${name} ${id.slice(0, 12)} is in no block, and was not reported`;
    yield { kind: 'vanished', detail: detail + during(history, { start: at, end: at }) };
  }
}

function* doubledWrites({ appliedWrites }: History): Generator<Violation> {
  const seen = new Set<string>();
  for (const tag of appliedWrites) {
    if (seen.has(tag)) yield { kind: 'doubled', detail: `${tag} was applied again` };
    seen.add(tag);
  }
}

/** Two nodes that no fault touches keep up, and can vouch for each other. */
function* needlessFailures(history: History): Generator<Violation> {
  for (const read of history.failedReads) {
    const impaired = outagesOf(history, read.ledger, read).flatMap(({ nodes }) => nodes);
    const healthy = history.nodes.filter((node) => !impaired.includes(node));
    if (healthy.length < 2 || impaired.includes(read.cutOffBy ?? '')) continue;
    const detail = `${read.name} failed (${read.reason}) with ${healthy.join()} healthy`;
    yield { kind: 'failed', detail: detail + during(history, read) };
  }
}

function* unjustifiedFalls(history: History): Generator<Violation> {
  const momentOf = ({ at }: Fall): Period => ({ start: at, end: at + FALL_SLACK_MS });
  for (const fall of history.falls) {
    if (outagesOf(history, fall.ledger, momentOf(fall)).some(({ mayFall }) => mayFall)) continue;
    const detail = `${fall.ledger}: ${fall.message}${during(history, momentOf(fall))}`;
    yield { kind: 'unjustified-fall', detail };
  }
}

const heightOf = (read: Read | undefined): number => read?.height ?? -1;

const overlaps = (a: Period, b: Period): boolean => a.start <= b.end && b.start <= a.end;

function outagesOf({ outages }: History, ledger: string, period: Period): Outage[] {
  return outages.filter((one) => (one.ledger ?? ledger) === ledger && overlaps(one, period));
}

function describe(read: Read): string {
  return `${read.name} from ${read.node ?? 'no node'} at height ${heightOf(read)}`;
}

function during({ outages }: History, period: Period): string {
  const faults = outages
    .filter((outage) => overlaps(outage, period))
    .map(({ fault, nodes, start }) => {
      return `${Math.round(period.start - start)} ms into "${fault}" on ${nodes.join()}`;
    });
  return [`, at ${(period.start / 1000).toFixed(3)} s`, ...faults].join('; ');
}
