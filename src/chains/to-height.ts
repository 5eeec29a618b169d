/** A height written as decimal text. A block id can be all digits too, but is longer. */
export function toHeight(text: unknown): number | undefined {
  return typeof text === 'string' && /^\d{1,15}$/.test(text) ? Number(text) : undefined;
}
