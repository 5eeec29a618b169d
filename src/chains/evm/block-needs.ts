import { membersOf, objectText, pick } from '../jsonrpc/json-text.js';
import { blockRefOf, heightText, type BlockRef, type FinalityTag } from './block-ref.js';
import type { Method } from './methods.js';

/** The blocks that a call names: none, one, or both ends of a range. */
export interface BlockNeeds {
  readonly refs: readonly BlockRef[];
  /** The parameters, with `safe` and `finalized` turned into numbers. */
  readonly params: readonly string[];
}

const RANGE_KEYS = ['fromBlock', 'toBlock'];
const FILTER_KEYS = [...RANGE_KEYS, 'blockHash'];

/** Undefined when nodes could disagree on which block is meant. */
export function blockNeeds(
  method: Method,
  params: readonly string[],
  heightOf: (tag: FinalityTag) => number | undefined,
): BlockNeeds | undefined {
  const texts = blockTexts(method, params);
  if (!texts) return undefined;
  const refs: BlockRef[] = [];
  let resolved = params;
  for (const text of texts) {
    let ref = text === undefined && method.ownDefault ? 'other' : blockRefOf(text);
    if (ref === undefined) return undefined;
    if (ref === 'safe' || ref === 'finalized') {
      ref = heightOf(ref) ?? 'other';
      if (ref !== 'other') resolved = withHeight(method, resolved, refs.length, ref);
    }
    refs.push(ref);
  }
  return { refs, params: resolved };
}

function blockTexts(
  { ranged, blockAt }: Method,
  params: readonly string[],
): (string | undefined)[] | undefined {
  if (!ranged) return blockAt === undefined || blockAt > params.length ? [] : [params[blockAt]];
  if (!params[0]?.startsWith('{')) return [];
  const picked = pick(params[0], FILTER_KEYS);
  if (!picked) return undefined;
  const [from, to, hash = 'null'] = picked;
  if (hash === 'null') return [from, to];
  return blockRefOf(hash) === 'hash' ? [hash] : [];
}

/** The parameters with every `latest` replaced by a number. */
export function atHeight(
  method: Method,
  { refs, params }: BlockNeeds,
  height: number,
): readonly string[] {
  return refs.reduce(
    (pinned, ref, index) => (ref === 'latest' ? withHeight(method, pinned, index, height) : pinned),
    params,
  );
}

/** The parameters of a call that names one block alone, with that block named by its hash. */
export function atHash(method: Method, params: readonly string[], id: string): readonly string[] {
  const hash = JSON.stringify(id);
  return method.ranged
    ? withFilter(params, FILTER_KEYS, [{ key: 'blockHash', text: hash }])
    : withParam(params, method.blockAt ?? 0, `{"blockHash":${hash}}`);
}

/** `end` is 0 for the start of a range or for a lone block, and 1 for the end of a range. */
export function withHeight(
  { ranged, blockAt = 0 }: Method,
  params: readonly string[],
  end: number,
  height: number,
): readonly string[] {
  const text = heightText(height);
  const key = RANGE_KEYS[end] ?? '';
  return ranged ? withFilter(params, [key], [{ key, text }]) : withParam(params, blockAt, text);
}

function withParam(params: readonly string[], index: number, text: string): string[] {
  const written = params.slice();
  written[index] = text;
  return written;
}

function withFilter(
  params: readonly string[],
  dropped: readonly string[],
  added: readonly { key: string; text: string }[],
): string[] {
  const kept = membersOf(params[0] ?? '')?.filter(({ key }) => !dropped.includes(key)) ?? [];
  return withParam(params, 0, objectText([...kept, ...added]));
}
