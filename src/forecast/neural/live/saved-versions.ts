import { z } from 'zod';
import type { ModuleContext } from '../../../health/module.js';
import { parseJson } from '../../../parse-json.js';

/** One of a node's models. Version 0 is the model file from the config, and is never stored. */
export interface ModelVersion {
  readonly version: number;
  /** How many samples of the node's present behaviour it has seen. */
  readonly learnt: number;
  readonly state: Uint8Array;
}

const SLOTS = [0, 1];

const recordSchema = z.object({
  version: z.int().positive(),
  learnt: z.number(),
  origin: z.string(),
  state: z.base64().transform((text) => Buffer.from(text, 'base64')),
});

/** Keeps each node's two latest models, so that a damaged one has a predecessor to fall back on. */
export class SavedVersions {
  /** Models are tied to the settings that they came from, which `origin` stands for. */
  constructor(
    private readonly context: ModuleContext,
    private readonly origin: string,
  ) {}

  save(node: string, { version, learnt, state }: ModelVersion): void {
    const encoded = Buffer.from(state).toString('base64');
    const record = JSON.stringify({ version, learnt, origin: this.origin, state: encoded });
    this.context.save(`${node}/${version % SLOTS.length}`, new TextEncoder().encode(record));
  }

  /** The readable ones, newest first. */
  load(node: string): ModelVersion[] {
    return SLOTS.flatMap((slot) => {
      const text = new TextDecoder().decode(this.context.load(`${node}/${slot}`));
      const record = parseJson(recordSchema, text);
      return record?.origin === this.origin ? [record] : [];
    }).sort((a, b) => b.version - a.version);
  }
}
