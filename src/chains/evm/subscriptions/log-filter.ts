import { z } from 'zod';

const MAX_CHOICES = 1000;

/** One value or a list of them. Undefined matches anything. */
function choices(digits: number): z.ZodType<Set<string> | undefined> {
  const hex = z
    .string()
    .toLowerCase()
    .regex(new RegExp(`^0x[\\da-f]{${digits}}$`))
    .nullable();
  return z
    .union([hex, z.array(hex).max(MAX_CHOICES)])
    .optional()
    .transform((value) => {
      const list = [value ?? null].flat();
      return list.length > 0 && list.every((item) => item !== null) ? new Set(list) : undefined;
    });
}

export const logFilterSchema = z
  .object({ address: choices(40), topics: z.array(choices(64)).max(4).nullish() })
  .nullish();

export const LOG_FILTER_ADVICE = `A log filter takes an address and up to 4 topics, each a hex value or a list of at most ${MAX_CHOICES}`;

export type LogFilter = z.output<typeof logFilterSchema>;

export interface Log {
  readonly address: string;
  readonly topics: readonly string[];
  /** Its place among its block's logs. */
  readonly index: number;
  /** As the node wrote it. */
  readonly text: string;
}

export function matches(filter: LogFilter, { address, topics }: Log): boolean {
  const wanted = filter?.topics ?? [];
  return (
    (filter?.address?.has(address) ?? true) &&
    wanted.length <= topics.length &&
    wanted.every((allowed, index) => allowed?.has(topics[index] ?? '') ?? true)
  );
}

/** The filter as JSON, for `eth_getLogs`. */
export function filterText(filter: LogFilter): string {
  const listed = (_: string, value: unknown): unknown =>
    value instanceof Set ? [...(value as Set<string>)] : value;
  return JSON.stringify(filter ?? {}, listed);
}
