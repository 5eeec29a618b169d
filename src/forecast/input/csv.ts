import { UserError } from '../../errors.js';
import { residualLoad } from '../../residual-load.js';
import { columnsOf, listColumns, named, noSuchColumn } from './columns.js';
import type { Column, CsvDialect } from './columns.js';
import { inOrder, regularise, valuesAt, type Readings, type Regular } from './regularise.js';
import { readTable } from './table.js';

export interface CsvChoices extends CsvDialect {
  /** A column, or `residual`, which is derived from CPU and memory unless a column has the name. */
  readonly target: string;
  readonly cpu?: string;
  readonly memory?: string;
}

type Resource = 'cpu' | 'memory';
type Note = (text: string) => void;

const RESOURCE_NAMES = { cpu: /cpu|processor/i, memory: /mem|\bram\b/i };
const UNUSED_SHARE = /idle|free|avail/i;

export async function readCsv(path: string, choices: CsvChoices, note: Note): Promise<Regular> {
  const columns = columnsOf(await readTable(path), choices, note);
  const target = named(columns, choices.target);
  if (!target && choices.target === 'residual') return deriveResidual(columns, choices, note);
  if (!target) throw noSuchColumn(choices.target, columns);

  // Beside a named target, CPU and memory are only extra inputs, in whatever units they have.
  const [cpu, memory] = (['cpu', 'memory'] as const).map((resource) => {
    const [column, ...rivals] = columnsFor(resource, columns, choices);
    return column && rivals.length === 0 ? measured(column) : undefined;
  });
  return regularise(measured(target), { cpu, memory }, note);
}

function deriveResidual(columns: readonly Column[], choices: CsvChoices, note: Note): Regular {
  const [cpu, memory] = (['cpu', 'memory'] as const).map((resource) => {
    const found = columnsFor(resource, columns, choices);
    if (found.length > 1) {
      throw new UserError(`choose one column with --${resource}. ${listColumns(columns)}`);
    }
    return found[0] && inOrder(usedFraction(found[0], note), note);
  });
  if (!cpu) {
    throw new UserError(
      'it has no CPU column to derive residual load from. Name one with --cpu, ' +
        `or forecast any column with --target. ${listColumns(columns)}`,
    );
  }
  if (!memory) note('found no memory column, so residual load is 1 − cpu');
  const usedMemory = memory ? valuesAt(cpu.times, memory) : cpu.values;
  const values = cpu.values.map((used, i) => residualLoad(used, usedMemory[i]!));
  return regularise({ times: cpu.times, values }, { cpu, memory }, note);
}

function columnsFor(resource: Resource, columns: readonly Column[], choices: CsvChoices): Column[] {
  const chosen = choices[resource];
  const exact = named(columns, chosen ?? resource);
  if (exact) return [exact];
  if (chosen !== undefined) throw noSuchColumn(chosen, columns);
  return columns.filter(({ name }) => RESOURCE_NAMES[resource].test(name));
}

function measured(column: Column): ReturnType<Column['read']> {
  const readings = column.read();
  if (readings.values.every(Number.isNaN)) throw new UserError(`column "${column.name}" is empty.`);
  return readings;
}

function usedFraction(column: Column, note: Note): Readings {
  const { name } = column;
  const { times, values, unit } = measured(column);
  const marked = unit === '%' || /%|percent|pct/i.test(name);
  // Fractions overshoot a little when a process is measured against its quota.
  const whole = marked || values.some((value) => value > 1.5) ? 100 : 1;
  const stray = values.find((value) => value < 0 || value > 1.5 * whole);
  if (stray !== undefined || (unit && unit !== '%')) {
    throw new UserError(
      `column "${name}" holds ${stray ?? unit}, but residual load needs fractions or ` +
        `percentages. Forecast it as it is with --target "${name}".`,
    );
  }
  if (whole === 100 && !marked) note(`took "${name}" as percentages`);
  const unused = UNUSED_SHARE.test(name);
  if (unused) note(`took "${name}" as the share that is not in use`);
  return { times, values: values.map((value) => (unused ? 1 - value / whole : value / whole)) };
}
