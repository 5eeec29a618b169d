import { UserError } from '../../errors.js';
import type { Table } from './table.js';

export type DecimalMark = '.' | ',';

export interface NumberColumn {
  /** NaN where a value is missing. */
  readonly values: Float64Array;
  readonly unit: string;
}

const MISSING = /^(|-+|–|—|#?n\/?a|nan|null|none|nil|undefined|no data)$/i;
const QUANTITY = /^([-+−]?)([\d.,](?:[\d.,'’]|\s(?=\d))*)(e[-+]?\d+)?\s*([\p{L}%/]*)$/iu;
/** Reads as a decimal and as thousands alike. */
const EITHER_WAY = /^[1-9]\d{0,2}[.,]\d{3}$/;
const WELL_FORMED = {
  '.': /^(\d{1,3}(,\d{2,3})*,\d{3}|\d*)(\.\d*)?$/,
  ',': /^(\d{1,3}(\.\d{3})+|\d*)(,\d*)?$/,
};
/** Dashboards rescale each value on its own: `980 MiB`, `1.2 GiB`. */
const PREFIXED = /^([kKMGT])(i?)(|B|B\/s|b\/s|bps|Bps)$/;

export function readNumbers(table: Table, column: number, decimal?: DecimalMark): NumberColumn {
  const mark = decimal ?? decimalMarkOf(table, column);
  let unit = '';
  const values = Float64Array.from(table.rows, ({ line, cells }) => {
    const cell = cells[column] ?? '';
    if (MISSING.test(cell)) return NaN;
    const refuse = (problem: string): UserError =>
      new UserError(
        `line ${line}: ${quote(cell)} in column "${table.header[column]!}" ${problem}.`,
      );
    const quantity = readQuantity(cell, mark);
    if (!quantity) throw refuse(`is not a number with "${mark}" as its decimal mark`);
    unit ||= quantity.unit;
    if (quantity.unit && quantity.unit !== unit) throw refuse(`is not in ${unit} like the others`);
    return quantity.value;
  });
  return {
    values,
    unit: unit || (table.units?.[column] ?? '').replace(/^[-([\s]+|[)\]\s]+$/g, ''),
  };
}

export function quote(cell: string): string {
  return JSON.stringify(cell.length > 40 ? `${cell.slice(0, 40)}…` : cell);
}

function readQuantity(
  cell: string,
  mark: DecimalMark,
): { value: number; unit: string } | undefined {
  const [, sign, written, exponent = '', unit = ''] = QUANTITY.exec(cell) ?? [];
  const digits = written?.replace(/[\s'’]/g, '');
  if (!digits || !WELL_FORMED[mark].test(digits)) return undefined;
  const plain = digits.replaceAll(mark === '.' ? ',' : '.', '').replace(',', '.');
  const [, prefix, binary, bare = unit] = PREFIXED.exec(unit) ?? [];
  const scale = prefix ? (binary ? 1024 : 1000) ** ('KMGT'.indexOf(prefix.toUpperCase()) + 1) : 1;
  const value = (sign && sign !== '+' ? -scale : scale) * Number(plain + exponent);
  return Math.abs(value) < 1e100 ? { value, unit: bare } : undefined;
}

/** Takes the first value that reads only one way: from the column itself, or else from any. */
function decimalMarkOf({ rows, delimiter }: Table, column: number): DecimalMark {
  let doubtful: { line: number; cell: string } | undefined;
  for (const { line, cells } of rows) {
    const cell = cells[column] ?? '';
    const mark = markShownBy(cell);
    if (mark) return mark;
    if (/[.,]/.test(cell)) doubtful ??= { line, cell };
  }
  if (!doubtful) return '.';
  for (const { cells } of rows) {
    const mark = cells.map(markShownBy).find(Boolean);
    if (mark) return mark;
  }
  if (delimiter !== ';' && !doubtful.cell.includes(',')) return '.';
  throw new UserError(
    `line ${doubtful.line}: ${quote(doubtful.cell)} may be a decimal or thousands. ` +
      'Give --decimal . or --decimal , to say which mark is the decimal one.',
  );
}

function markShownBy(cell: string): DecimalMark | undefined {
  const digits = QUANTITY.exec(cell)?.[2]?.replace(/[\s'’]/g, '');
  if (!digits || EITHER_WAY.test(digits)) return undefined;
  const asPoint = WELL_FORMED['.'].test(digits);
  if (asPoint === WELL_FORMED[','].test(digits)) return undefined;
  return asPoint ? '.' : ',';
}
