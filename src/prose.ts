const conjunction = new Intl.ListFormat('en-GB');

/** Names as prose, such as "a, b and c". */
export const list = (names: readonly string[]): string => conjunction.format(names);
