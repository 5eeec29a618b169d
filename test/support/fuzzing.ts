/** Settings for fast-check: seeded and quick, or random for FUZZ_SECONDS when that is set. */
export function fuzzing(numRuns: number) {
  const seconds = Number(process.env.FUZZ_SECONDS);
  return seconds
    ? { numRuns: Infinity, interruptAfterTimeLimit: 1000 * seconds }
    : { seed: 7, numRuns };
}
