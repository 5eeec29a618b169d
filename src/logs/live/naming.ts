/** A date in a file's name, such as that of `debug.20270102.log`. */
const DATE = /(?<!\d)20\d\d[-_.]?[01]\d[-_.]?[0-3]\d(?:[-_T]?\d\d)?(?!\d)(?=[^/\\]*$)/;

/** The name that all of one log's dated files share. */
export const streamOf = (path: string): string => path.replace(DATE, '*');

/**
 * An agent's template ids all lie in one block of this size, drawn when it first starts. If its
 * state is lost the block changes, and the balancer relearns instead of misreading the ids.
 */
export const SERIES_SIZE = 10_000;

export const seriesOf = (template: number): number => Math.floor(template / SERIES_SIZE);
