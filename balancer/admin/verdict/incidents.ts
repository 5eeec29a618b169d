import { formatDuration } from '../../../src/duration.js';
import type { FleetEvent } from '../../../src/events.js';
import type { Symptom } from './conditions.js';

/** Long enough for someone to look, and for any alert to fire. */
const SHOWN_MS = 900_000;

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
  if (lost[0] && lost.length > ofKind('write-found').length) {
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
