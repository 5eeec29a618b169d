import { UserError } from '../../errors.js';
import { residualLoad } from '../../residual-load.js';
import { listColumns, named, noSuchColumn } from './columns.js';
import type { Column, Measured, Note, Resource } from './columns.js';
import { inOrder, regularise, valuesAt, type Regular } from './regularise.js';
import { RESOURCE_NAMES, usedFractions, type ShareChoices } from './shares.js';

export interface TargetChoices extends ShareChoices {
  /** A column, or `residual`, which is derived from CPU and memory unless a column has the name. */
  readonly target?: string;
  readonly cpu?: string;
  /** A column, or `none`. */
  readonly memory?: string;
}

export interface Target extends Regular {
  /** The name of what is forecast. */
  readonly target: string;
}

const RESOURCES = ['cpu', 'memory'] as const;

/** The series to forecast: a named column, residual load, or else a file's only series. */
export function readTarget(columns: readonly Column[], choices: TargetChoices, note: Note): Target {
  const { target = 'residual' } = choices;
  const column = named(columns, target);
  if (column) return asItIs(column, columns, choices, note);
  if (target !== 'residual') throw noSuchColumn(target, columns);

  const [only] = columns;
  if (only && columns.length === 1 && columnsFor('cpu', columns, choices).length === 0) {
    const isCpu = [choices.cpuUnit, choices.cpuTotal, choices.cpuIs].some(Boolean);
    if (isCpu) return deriveResidual(columns, { ...choices, cpu: only.name }, note);
    if (choices.target === undefined) {
      note(
        `forecasting "${only.name}" in its own units. If it is CPU use, ` +
          '--cpu-unit and --cpu-is turn it into residual load',
      );
      return asItIs(only, [], choices, note);
    }
  }
  return deriveResidual(columns, choices, note);
}

/** Beside a named target, CPU and memory are only extra inputs, in whatever units they have. */
function asItIs(
  column: Column,
  others: readonly Column[],
  choices: TargetChoices,
  note: Note,
): Target {
  const [cpu, memory] = RESOURCES.map((resource) => {
    const [found, ...rivals] = columnsFor(resource, others, choices);
    return found && rivals.length === 0 ? measured(found) : undefined;
  });
  return { target: column.name, ...regularise(measured(column), { cpu, memory }, note) };
}

function deriveResidual(columns: readonly Column[], choices: TargetChoices, note: Note): Target {
  const found = RESOURCES.flatMap((resource) => {
    const candidates = columnsFor(resource, columns, choices);
    if (candidates.length > 1) {
      throw new UserError(`choose one column with --${resource}. ${listColumns(candidates)}`);
    }
    if (resource === 'cpu' && candidates.length === 0) {
      throw new UserError(
        'it has no CPU column to derive residual load from. Name one with --cpu, ' +
          `or forecast any column with --target. ${listColumns(columns)}`,
      );
    }
    return candidates.map((column) => ({ ...column, ...measured(column), resource }));
  });
  const [cpu, memory] = usedFractions(found, choices, note).map((used) => inOrder(used, note));
  if (!memory) note('without a memory column (see --memory), residual load is 1 − cpu');
  const { times, values: usedCpu } = cpu!;
  const usedMemory = memory ? valuesAt(times, memory) : usedCpu;
  const values = usedCpu.map((used, i) => residualLoad(used, usedMemory[i]!));
  return { target: 'residual', ...regularise({ times, values }, { cpu, memory }, note) };
}

function columnsFor(
  resource: Resource,
  columns: readonly Column[],
  choices: TargetChoices,
): Column[] {
  const chosen = choices[resource];
  if (chosen === 'none') return [];
  const exact = named(columns, chosen ?? resource);
  if (exact) return [exact];
  if (chosen !== undefined) throw noSuchColumn(chosen, columns);
  if (columns.some(({ shows }) => shows)) {
    return columns.filter(({ shows }) => shows?.resource === resource);
  }
  return columns.filter(({ name }) => RESOURCE_NAMES[resource].test(name));
}

function measured(column: Column): Measured {
  const readings = column.read();
  if (readings.values.every(Number.isNaN)) throw new UserError(`column "${column.name}" is empty.`);
  return readings;
}
