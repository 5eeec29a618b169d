import { z } from 'zod';
import { blanksOf } from './blanks.js';
import { templateDistance } from './distance.js';
import { outlineOf } from './outline.js';
import { fingerprint, isKeyword, tokenize, type Fingerprint } from './tokens.js';

/** Past this many shapes, every new one gets the id `OVERFLOW`. */
export const MAX_SHAPES = 5000;
export const OVERFLOW = 0;

/** Templates this close are one cluster. */
const MERGE_DISTANCE = 0.05;
/** Templates closer than this may be two wordings of one event. */
const SIMILAR_DISTANCE = 0.4;
const MAX_COMPARISONS = 300;
const MAX_REMEMBERED = 50_000;

export const savedShapes = z
  .array(
    z.object({
      tokens: z.array(z.string()),
      /** Empty where the message has too few words. Format 1 has none. */
      outline: z.string().optional(),
      level: z.string().optional(),
      /** The older shape that this one was merged into, or its own id. */
      parent: z.int().positive(),
      /** An older shape that is similar, though not merged. */
      like: z.int().positive().optional(),
    }),
  )
  .max(MAX_SHAPES)
  .refine((shapes) => shapes.every(({ parent, like = 0 }, i) => parent <= i + 1 && like <= i));

type Shape = z.infer<typeof savedShapes>[number];

/**
 * A streaming log parser. A *shape* is a masked message, and a *template* is a cluster of shapes,
 * named by the id of its oldest. Clustering is single-linkage, whose cut at a fixed distance can be
 * kept up to date as each shape arrives.
 */
export class TemplateMiner {
  private readonly shapes: Shape[] = [];
  private readonly byFingerprint = new Map<Fingerprint, number>();
  private readonly byText = new Map<string, number>();
  private readonly byOutline = new Map<string, number>();
  private readonly byKeywords = new Map<string, number[]>();
  /** Shapes that are equal but for one place, keyed by their text with that place blanked. */
  private readonly siblings = new Map<Fingerprint, number[]>();

  private readonly frozenCount: number;

  /** A `frozen` miner matches new shapes to its saved templates, but never merges two of those. */
  constructor(saved: readonly Shape[] = [], frozen = false) {
    this.frozenCount = frozen ? saved.length : 0;
    for (const shape of saved) this.index({ ...shape });
    // Format 1 kept a syslog header's host, program and process id in front of the message.
    saved.forEach(({ tokens, outline }, i) => {
      if (outline !== undefined) return;
      for (const header of [2, 3]) {
        const text = tokens.slice(header).join(' ');
        if (text.includes(' ') && !this.byText.has(text)) this.byText.set(text, i + 1);
      }
    });
  }

  get size(): number {
    return this.shapes.length;
  }

  /** The id of the message's template, as things stand. */
  add(message: string, level?: string): number {
    const key = fingerprint(message);
    let id = this.byFingerprint.get(key);
    if (id === undefined) {
      const tokens = tokenize(message);
      id =
        this.byText.get(tokens.join(' ')) ?? this.learn(tokens, outlineOf(message, level), level);
      if (this.byFingerprint.size >= MAX_REMEMBERED) this.byFingerprint.clear();
      this.byFingerprint.set(key, id);
    }
    return this.resolve(id);
  }

  /** What an id given out earlier has been merged into since. */
  resolve(id: number): number {
    const parent = this.shapes[id - 1]?.parent ?? OVERFLOW;
    return parent === id ? id : this.resolve(parent);
  }

  /** The words of the template's oldest shape. */
  text(id: number): string {
    return this.shapes[id - 1]?.tokens.join(' ') ?? '(too many templates)';
  }

  /** An older template of the same level that is over 60% the same. */
  like(id: number): number | undefined {
    const like = this.shapes[id - 1]?.like;
    return like && this.resolve(like);
  }

  save(): readonly Shape[] {
    return this.shapes;
  }

  private learn(tokens: string[], outline: string, level: string | undefined): number {
    const twin = this.byOutline.get(outline);
    const relatives: number[] = [];
    for (const { key, variants } of blanksOf(tokens)) {
      const others = this.siblings.get(key) ?? [];
      // Endless variants, such as names, must not fill the table.
      if (others.length >= variants) return others[0]!;
      if (others.length + 1 === variants) relatives.push(...others);
    }
    if (this.size >= MAX_SHAPES) return twin ?? OVERFLOW;

    const group = (this.byKeywords.get(keywordsOf(tokens)) ?? []).slice(0, MAX_COMPARISONS);
    const near = group.filter((id) => this.distance(tokens, id, MERGE_DISTANCE) <= MERGE_DISTANCE);
    const linked = [...relatives, ...near, ...(twin === undefined ? [] : [twin])];
    const like = linked.length > 0 ? undefined : this.mostSimilar(tokens, level, group);
    const id = this.index({ tokens, outline, level, parent: this.size + 1, like });
    for (const other of linked) this.merge(id, other);
    return id;
  }

  private mostSimilar(
    tokens: string[],
    level: string | undefined,
    ids: number[],
  ): number | undefined {
    let [best, least]: [number | undefined, number] = [undefined, SIMILAR_DISTANCE];
    for (const id of ids) {
      const distance = this.shapes[id - 1]!.level === level ? this.distance(tokens, id, least) : 1;
      if (distance < least) [best, least] = [id, distance];
    }
    return best;
  }

  private distance(tokens: string[], id: number, limit: number): number {
    return templateDistance(tokens, this.shapes[id - 1]!.tokens, limit);
  }

  private merge(a: number, b: number): void {
    const roots = [this.resolve(a), this.resolve(b)];
    const newer = Math.max(...roots);
    if (newer <= this.frozenCount) return;
    this.shapes[newer - 1]!.parent = Math.min(...roots);
  }

  private index(shape: Shape): number {
    const id = this.shapes.push(shape);
    this.byText.set(shape.tokens.join(' '), id);
    if (shape.outline && !this.byOutline.has(shape.outline)) this.byOutline.set(shape.outline, id);
    append(this.byKeywords, keywordsOf(shape.tokens), id);
    for (const { key } of blanksOf(shape.tokens)) append(this.siblings, key, id);
    return id;
  }
}

const keywordsOf = (tokens: string[]): string => tokens.filter(isKeyword).join(' ');

function append<Key>(map: Map<Key, number[]>, key: Key, id: number): void {
  const ids = map.get(key);
  if (ids) ids.push(id);
  else map.set(key, [id]);
}
