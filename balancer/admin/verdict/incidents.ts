import { formatDuration } from '../../../src/duration.js';
import type { FleetEvent } from '../../../src/events.js';
import type { Symptom } from './conditions.js';

/** Long enough for someone to look, and for any alert to fire. */
const SHOWN_MS = 900_000;

const requestOf = ({ message }: FleetEvent): string | undefined =>
  /request ([\w-]+)/.exec(message)?.[1];

/**
 * A lost write or a disagreement is over in an instant, and must not be missed for that. They are
 * read from the timeline, newest first, so a restart does not hide them either.
 */
export function incidentSymptoms(
  pool: string,
  events: readonly FleetEvent[],
  now: number,
): Symptom[] {
  const recent = events.filter((event) => event.pool === pool && now - event.at < SHOWN_MS);
  const ofKind = (kind: string): FleetEvent[] => recent.filter((event) => event.kind === kind);
  const symptom = (kind: string, reason: string): Symptom => ({
    topic: kind,
    kind,
    severity: 'bad',
    pool,
    reason,
  });

  const symptoms: Symptom[] = [];
  const lost = ofKind('write-lost');
  // A write that is found may have been lost long ago, and must not cancel another's loss.
  for (const found of ofKind('write-found')) {
    const index = lost.findIndex((loss) => requestOf(loss) === requestOf(found));
    if (index >= 0) lost.splice(index, 1);
  }
  if (lost[0]) {
    const age = formatDuration(now - lost[0].at);
    const what =
      lost.length === 1
        ? `An acknowledged write was lost ${age} ago`
        : `Acknowledged writes were lost, the latest ${age} ago`;
    symptoms.push(symptom('write-lost', `${what}: see "chainvane writes"`));
  }
  const [disagreement] = ofKind('disagreement');
  if (disagreement) {
    const age = formatDuration(now - disagreement.at);
    symptoms.push(
      symptom(
        'disagreement',
        `Nodes gave different answers at one block ${age} ago: see the timeline`,
      ),
    );
  }
  return symptoms;
}
