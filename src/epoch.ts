/**
 * Milliseconds in one unit of a Unix time, which may count seconds, milliseconds, microseconds or
 * nanoseconds. The size tells which, for any date from 1973 to 5138.
 */
export function msPerEpochUnit(time: number): number {
  if (time < 1e11) return 1000;
  if (time < 1e14) return 1;
  return time < 1e17 ? 1e-3 : 1e-6;
}
