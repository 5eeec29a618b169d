import { z } from 'zod';
import { UserError } from '../errors.js';
import { type AgentFrame, MAX_LOG_EVENTS } from './frames.js';

const fraction = z.number().min(0).max(1);
const count = z.int().min(0);
const printable = (length: number): z.ZodString =>
  z
    .string()
    .min(1)
    .max(length)
    .regex(/^\P{Cc}*$/u, 'control characters are not allowed');

const logEvent = z.object({
  template: z.int(),
  like: z.int().optional(),
  level: printable(16).optional(),
  time: z.number().optional(),
  offset: count,
});

const SCHEMAS = new Map<unknown, z.ZodType<AgentFrame>>(
  [
    z.object({
      type: z.literal('hello'),
      node: printable(128),
      cores: z.number().positive().max(65_536),
    }),
    z.object({
      type: z.literal('sample'),
      at: z.number(),
      cpu: fraction,
      memory: fraction,
      residual: fraction,
      steal: fraction.optional(),
      iowait: fraction.optional(),
      cpuPressure: fraction.optional(),
      memoryPressure: fraction.optional(),
      ioPressure: fraction.optional(),
    }),
    z.object({
      type: z.literal('log'),
      file: printable(1024),
      // The length is checked first, so that an overlong list is not validated entry by entry.
      events: z.array(z.unknown()).max(MAX_LOG_EVENTS).pipe(z.array(logEvent)),
      dropped: count.optional(),
    }),
  ].map((schema) => [schema.shape.type.value, schema]),
);

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new UserError('a frame is not JSON');
  }
}

/**
 * Reads one frame. Unknown fields are dropped and an unknown type gives undefined, so that newer
 * agents work with older balancers. Errors never quote the frame.
 */
export function parseFrame(text: string): AgentFrame | undefined {
  const json = parseJson(text);
  if (typeof json !== 'object' || json === null || !('type' in json)) {
    throw new UserError('a frame is not an object with a "type"');
  }
  const result = SCHEMAS.get(json.type)?.safeParse(json);
  const issue = result?.error?.issues[0];
  if (issue) {
    throw new UserError(`bad ${issue.path.join('.')} in a ${String(json.type)}: ${issue.message}`);
  }
  return result?.data;
}
