import { isIP } from 'node:net';

/** Aligned columns. Those that hold only numbers are aligned to the right. */
export function formatTable(
  header: readonly string[],
  rows: readonly (readonly string[])[],
): string {
  const columns = header.map((title, index) => {
    const cells = rows.map((row) => row[index] ?? '');
    return {
      width: Math.max(title.length, ...cells.map((cell) => cell.length)),
      isNumeric: cells.every((cell) => /^(-|\d.*)$/.test(cell) && !isIP(cell)),
    };
  });
  const format = (row: readonly string[]): string =>
    columns
      .map(({ width, isNumeric }, index) =>
        (row[index] ?? '')[isNumeric ? 'padStart' : 'padEnd'](width),
      )
      .join('  ')
      .trimEnd();
  return [header, ...rows].map(format).join('\n');
}
