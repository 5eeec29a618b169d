export const DAY_MS = 86_400_000;

const UNIT_MS: Record<string, number> = { ms: 1, s: 1e3, m: 60e3, h: 3600e3, d: DAY_MS };

/** Milliseconds in text such as `250ms` or `1.5h`, or undefined when it is no duration. */
export function parseDuration(text: string): number | undefined {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?([a-z]+)$/.exec(text.trim().toLowerCase()) ?? [];
  const unitMs = UNIT_MS[unit];
  return typeof unitMs === 'number' ? Number(amount) * unitMs : undefined;
}

/** A length of time rounded for people, such as `3 min`. */
export function formatDuration(ms: number): string {
  if (ms < 1e3) return `${Math.round(ms)} ms`;
  if (ms < 120e3) return `${Math.round(ms / 1e3)} s`;
  if (ms < 7200e3) return `${Math.round(ms / 60e3)} min`;
  if (ms < 172_800e3) return `${Math.round(ms / 3600e3)} h`;
  return `${Math.round(ms / DAY_MS)} days`;
}
