import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { messageOf } from '../../src/errors.js';
import { tipAt, type Tip } from './tip.js';

export const savedBlockSchema = z.object({
  height: z.int().nonnegative(),
  id: z.string(),
  time: z.number().optional(),
  network: z.string().optional(),
});
export type SavedBlock = z.output<typeof savedBlockSchema>;

const stateSchema = z.object({
  version: z.literal(1),
  /** By `pool/ledger`. */
  served: z.record(z.string(), savedBlockSchema),
  drained: z.array(z.string()),
});

export function toSavedBlock({ head: { height, id, time }, network }: Tip): SavedBlock {
  return { height, id, time, network };
}

export function fromSavedBlock({ network, ...head }: SavedBlock): Tip {
  return tipAt(head, network);
}

/**
 * Served heights and drains. They are written at once, before any reply that depends on them,
 * and to a small file of their own, so that neither `kill -9` nor a corrupt database loses them.
 */
export class SavedState {
  /** Why the state could not be read or written, in plain words. */
  problem: string | undefined;
  private readonly file: string;
  private readonly served = new Map<string, SavedBlock>();
  private readonly drained = new Set<string>();

  constructor(
    private readonly dataDir: string,
    private readonly onProblem: (message: string) => void,
  ) {
    this.file = join(dataDir, 'state.json');
    if (existsSync(this.file)) this.read();
  }

  servedTip(key: string): Tip | undefined {
    const block = this.served.get(key);
    return block && fromSavedBlock(block);
  }

  saveServed(key: string, tip: Tip | undefined): void {
    if (tip) this.served.set(key, toSavedBlock(tip));
    else this.served.delete(key);
    this.write();
  }

  isDrained(node: string): boolean {
    return this.drained.has(node);
  }

  saveDrained(node: string, drained: boolean): void {
    if (drained) this.drained.add(node);
    else this.drained.delete(node);
    this.write();
  }

  private read(): void {
    try {
      const state = stateSchema.parse(JSON.parse(readFileSync(this.file, 'utf8')));
      for (const [key, block] of Object.entries(state.served)) this.served.set(key, block);
      for (const node of state.drained) this.drained.add(node);
    } catch {
      const keptAs = `${this.file}.unreadable-${Date.now()}`;
      this.onProblem(`Served heights and drains could not be read. The file is kept as ${keptAs}`);
      this.attempt(() => renameSync(this.file, keptAs));
    }
  }

  private write(): void {
    const state: z.input<typeof stateSchema> = {
      version: 1,
      served: Object.fromEntries(this.served),
      drained: [...this.drained],
    };
    this.attempt(() => {
      mkdirSync(this.dataDir, { recursive: true, mode: 0o700 });
      writeFileSync(`${this.file}.new`, JSON.stringify(state));
      renameSync(`${this.file}.new`, this.file);
    });
  }

  private attempt(change: () => void): void {
    try {
      change();
      this.problem = undefined;
    } catch (error) {
      const isNew = this.problem === undefined;
      this.problem = `Served heights and drains will not survive a restart: ${messageOf(error)}`;
      if (isNew) this.onProblem(this.problem);
    }
  }
}
