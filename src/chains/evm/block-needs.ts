import { blockRefOf, toQuantity, type BlockRef, type FinalityTag } from './block-ref.js';
import { withMember } from './json-text.js';
import type { Method } from './methods.js';
import { pick } from './rpc-request.js';

/** The blocks that a call names, with `safe` and `finalized` turned into numbers. */
export interface BlockNeeds {
  readonly refs: readonly BlockRef[];
  readonly params: readonly string[];
  /** The parameters with `latest` replaced. */
  at(height: number): readonly string[];
}

/** One place in the parameters that names a block. */
interface Slot {
  readonly text: string | undefined;
  write(params: readonly string[], text: string): readonly string[];
}

/** Undefined when nodes could disagree on which block is meant. */
export function blockNeeds(
  method: Method,
  written: readonly string[],
  heightOf: (tag: FinalityTag) => number | undefined,
): BlockNeeds | undefined {
  const slots = method.ranged ? rangeSlots(written[0]) : blockSlots(method.blockAt, written);
  if (!slots) return undefined;
  let params = written;
  const refs: BlockRef[] = [];
  for (const slot of slots) {
    let ref = slot.text === undefined && method.ownDefault ? 'other' : blockRefOf(slot.text);
    if (ref === undefined) return undefined;
    if (ref === 'safe' || ref === 'finalized') {
      ref = heightOf(ref) ?? 'other';
      if (ref !== 'other') params = slot.write(params, heightText(ref));
    }
    refs.push(ref);
  }
  const at = (height: number): readonly string[] =>
    slots.reduce(
      (pinned, slot, index) =>
        refs[index] === 'latest' ? slot.write(pinned, heightText(height)) : pinned,
      params,
    );
  return { refs, params, at };
}

const heightText = (height: number): string => `"${toQuantity(height)}"`;

function blockSlots(index: number | undefined, params: readonly string[]): Slot[] {
  if (index === undefined || index > params.length) return [];
  const write: Slot['write'] = (old, text) => {
    const written = old.slice();
    written[index] = text;
    return written;
  };
  return [{ text: params[index], write }];
}

function rangeSlots(filter: string | undefined): Slot[] | undefined {
  if (!filter?.startsWith('{')) return [];
  const keys = ['fromBlock', 'toBlock'];
  const picked = pick(filter, [...keys, 'blockHash']);
  if (!picked) return undefined;
  if ((picked[2] ?? 'null') !== 'null') return [];
  return keys.map((key, index) => ({
    text: picked[index],
    write: ([old = filter, ...rest], text) => [withMember(old, key, text), ...rest],
  }));
}
