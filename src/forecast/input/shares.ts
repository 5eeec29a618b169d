import { UserError } from '../../errors.js';
import type { Column, Measured, Note, Resource } from './columns.js';
import type { Readings } from './regularise.js';

type Part = 'used' | 'free';

/** The flags that settle what a CPU or memory column leaves open, such as `--cpu-unit`. */
export type ShareChoices = Readonly<
  Partial<
    Record<`${Resource}Unit`, 'percent' | 'fraction'> &
      Record<`${Resource}Total`, number> &
      Record<`${Resource}Is`, Part>
  >
>;

export interface ResourceColumn extends Measured, Omit<Column, 'read'> {
  readonly resource: Resource;
}

/** `whole` is the value that stands for all of the resource. Undefined means left open. */
interface Meaning {
  readonly whole?: number;
  readonly part?: Part;
}

export const RESOURCE_NAMES = { cpu: /cpu|processor/i, memory: /mem|\bram\b|speicher|内存/i };

const PERCENT = /%|percent|pct\b/;
const FRACTION = /\b(ratio|fraction)\b/;
const AMOUNT = /\b((v|m|milli|nano)?cores?|vcpus|bytes|[kmgt]i?b|[mg]hz|seconds)\b|^kb/;
/** A column with such a name is a share, though it may be a fraction or a percentage. */
const SHARE = /\b(util\w*|busy|idle)\b/;
const FREE =
  /(idle|free|avail|available|unused|spare|remaining|left|headroom|frei|leerlauf|verfügbar|libre|disponible)\b|空闲|可用|剩余/;
const USED = /(?<!un)(used|usage|busy|util\w*|load)\b/;
const NEGATED = /\b(non|not|minus|excl\w*|except|without)\b/;
const QUERY = /[{*]|\w\(\w+[([]|\b(1|100) ?[-−]/;
/** Shares overshoot a little when a process is measured against its quota. */
const OVERSHOOT = 1.5;

/** The terms of the usual node_exporter queries that give a free fraction, without spaces. */
const FREE_TERM = new RegExp(
  String.raw`avg(?:(?:by|without)\([\w,]*\))?\(i?rate\(node_cpu_seconds_total\{[^}]*mode=["']idle["'][^}]*\}\[[^\]]*\]\)\)(?:by\([\w,]*\))?` +
    String.raw`|node_memory_MemAvailable_bytes(?:\{[^}]*\})?/node_memory_MemTotal_bytes(?:\{[^}]*\})?`,
);
/** What such a query means, with `x` for its free fraction and without brackets. */
const QUERY_FORMS: [RegExp, Meaning][] = [
  [/^x$/, { whole: 1, part: 'free' }],
  [/^(100\*x|x\*100)$/, { whole: 100, part: 'free' }],
  [/^1-x$/, { whole: 1, part: 'used' }],
  [/^(100-x\*100|100-100\*x|1-x\*100|100\*1-x)$/, { whole: 100, part: 'used' }],
];

/**
 * The used fraction of each resource. A unit or a direction comes from a flag, the format or the
 * column's name. When none of them says, this throws and names the flags that would.
 */
export function usedFractions(
  columns: readonly ResourceColumn[],
  choices: ShareChoices,
  note: Note,
): Readings[] {
  // Chainvane's own layout is columns named just `cpu` and `memory` that hold used fractions.
  const isOwnLayout = columns.every(
    ({ name, resource, unit, values }) =>
      /^(cpu|mem|memory)$/i.test(name) &&
      unit === '' &&
      choices[`${resource}Unit`] !== 'percent' &&
      !values.some((value) => value > 1),
  );
  const meanings = columns.map((column): Meaning => {
    const { resource } = column;
    const stated = isOwnLayout ? { whole: 1, part: 'used' as const } : statedMeaning(column);
    const unit = choices[`${resource}Unit`];
    return {
      whole:
        choices[`${resource}Total`] ?? (unit && (unit === 'percent' ? 100 : 1)) ?? stated.whole,
      part: choices[`${resource}Is`] ?? stated.part,
    };
  });
  const questions = columns.flatMap((column, i) => [...openQuestions(column, meanings[i]!)]);
  if (questions.length > 0) throw new UserError(questions.join(' '));

  return columns.map(({ name, resource, times, values }, i) => {
    const { whole, part } = meanings[i] as Required<Meaning>;
    const stray = values.find((value) => value < -0.05 * whole || value > OVERSHOOT * whole);
    if (stray !== undefined) {
      throw new UserError(
        `column "${name}" holds ${stray}, which is no share of ${whole}. Give its full scale ` +
          `with --${resource}-total, or forecast it as it is with --target.`,
      );
    }
    if (part === 'free') note(`read "${name}" as the share that is not in use`);
    const used = values.map((value) => (part === 'free' ? 1 - value / whole : value / whole));
    return { times, values: used };
  });
}

function statedMeaning({ name, resource, unit, values, shows }: ResourceColumn): Meaning {
  if (QUERY.test(name)) {
    const form = name.replace(/\s/g, '').replace(FREE_TERM, 'x').replace(/[()]/g, '');
    const known = QUERY_FORMS.find(([pattern]) => pattern.test(form));
    return known?.[1] ?? { whole: unit === '%' ? 100 : undefined };
  }
  const words = wordsOf(name);
  const [isFree, isUsed] = [FREE.test(words), USED.test(words)];
  const isClear = isFree
    ? !isUsed && !NEGATED.test(words)
    : isUsed || RESOURCE_NAMES[resource].test(words);
  const part = shows?.part ?? (isClear ? (isFree ? 'free' : 'used') : undefined);

  const scale = wordsOf(unit) || words;
  if (PERCENT.test(scale)) return { whole: 100, part };
  if (FRACTION.test(scale)) return { whole: 1, part };
  // A share that passes 1.5 is no fraction. One that stays under it may be an idle host's percentage.
  const isShare = !unit && SHARE.test(words) && !AMOUNT.test(words);
  return { whole: isShare && values.some((value) => value > OVERSHOOT) ? 100 : undefined, part };
}

function* openQuestions(column: ResourceColumn, { whole, part }: Meaning): Generator<string> {
  const { name, resource, unit } = column;
  const amount = unit || (!QUERY.test(name) && AMOUNT.exec(wordsOf(name))?.[0]);
  const total = `--${resource}-total`;
  if (whole === undefined && amount) {
    yield (
      `Column "${name}" is in ${amount}, and the file does not say out of how many. ` +
      `Give ${total} in the same unit${resource === 'memory' ? ', or --memory none' : ''}.`
    );
  } else if (whole === undefined) {
    yield (
      `Column "${name}" has no unit. Give --${resource}-unit percent or --${resource}-unit ` +
      `fraction, or ${total} if it is an amount such as ${resource === 'cpu' ? 'cores' : 'GB'}.`
    );
  }
  if (!part) {
    yield (
      `Column "${name}" may be what is used or what is free. ` +
      `Give --${resource}-is used or --${resource}-is free.`
    );
  }
}

/** `MemAvailable_MiB` gives `mem available mib`. */
function wordsOf(name: string): string {
  return name.replace(/([a-z])([A-Z][a-z])|(CPU)([A-Z][a-z])|_/g, '$1$3 $2$4').toLowerCase();
}
