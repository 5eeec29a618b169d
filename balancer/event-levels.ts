export type EventLevel = 'info' | 'warn' | 'error';

/** What an operator, a reload or a restart did. */
export const OPERATION_KINDS = [
  'start',
  'stop',
  'drain',
  'undrain',
  'reload',
  'discovery',
  'mark-normal',
  'reset',
];

/** Events that ask nothing of anyone. Any other kind, known here or not, is a problem. */
const ROUTINE_KINDS = [...OPERATION_KINDS, 'recovered', 'resolved', 'write-found', 'denial'];

/** Clients were failed, a node cannot be trusted, or data is at risk. */
const ERROR_KINDS = new Set([
  'not-serving',
  'failing',
  'no-writer',
  'write-lost',
  'rollback',
  'abandoned',
  'down',
  'frozen',
  'forked',
  'wrong-network',
  'absurd-height',
  'quarantined',
  'disagreement',
  'writes-dropped',
  'reload-failed',
  'storage',
]);

export function levelOf(kind: string): EventLevel {
  if (ERROR_KINDS.has(kind)) return 'error';
  return ROUTINE_KINDS.includes(kind) ? 'info' : 'warn';
}
