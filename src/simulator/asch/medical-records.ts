import type { NodeState } from '../node-state.js';
import { integer, requiredText, type Fields, type Routes } from './route.js';

const LARGEST_EXPORT = 64 * 2 ** 20;

/** A record is the transactions of type 1000 whose arguments are `[patient, note]`. */
function recordOf(node: NodeState, patient: string): Fields {
  const entries = node.records
    .confirmedNaming(patient)
    .filter(({ args }) => args[0] === patient)
    .map(({ id, height, args }) => ({ id, height, note: args[1] }));
  if (node.faults.alters?.(patient)) entries.push({ id: '', height: 1, note: 'altered' });
  return { patient, entries, height: node.records.height };
}

/** The side chain's application. Most answers name the height that they were read at. */
export const medicalRecordRoutes: Routes = {
  'GET /records/:patient': ({ node, parameter }) => recordOf(node, parameter),
  // As most applications' answers are, it is the same at any height until the record changes.
  'GET /entries/:patient': ({ node, parameter }) => ({
    entries: recordOf(node, parameter).entries,
  }),
  'POST /search': ({ node, body }) => recordOf(node, requiredText(body.patient, 'patient')),
  'GET /reports/:name': ({ node, parameter }) => ({
    report: parameter,
    entries: node.records.confirmed().length,
    height: node.records.height,
  }),
  'GET /export': ({ node, query }) => ({
    height: node.records.height,
    data: 'x'.repeat(Math.min(integer(query, 'bytes') ?? 0, LARGEST_EXPORT)),
  }),
};
