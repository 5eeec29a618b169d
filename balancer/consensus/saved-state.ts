import { existsSync, readFileSync, renameSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { messageOf } from '../../src/errors.js';
import { GroupCommit } from '../group-commit.js';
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
 * Served heights and drains. They are synced to disk before any reply that depends on them, and to
 * a small file of their own, so that neither a power cut nor a corrupt database loses them.
 */
export class SavedState {
  /** False while the file cannot be written. */
  isDurable = true;
  private writeProblem: string | undefined;
  private readProblem: string | undefined;
  private readonly file: string;
  private readonly served = new Map<string, SavedBlock>();
  private readonly drained = new Set<string>();
  private readonly commits = new GroupCommit(() => this.write());

  constructor(
    private readonly dataDir: string,
    private readonly onProblem: (message: string) => void,
  ) {
    this.file = join(dataDir, 'state.json');
    if (existsSync(this.file)) this.read();
  }

  /** Why the state could not be read or written, in plain words. */
  get problem(): string | undefined {
    return this.writeProblem ?? this.readProblem;
  }

  servedTip(key: string): Tip | undefined {
    const block = this.served.get(key);
    return block && fromSavedBlock(block);
  }

  saveServed(key: string, tip: Tip | undefined): Promise<void> {
    if (tip) this.served.set(key, toSavedBlock(tip));
    else this.served.delete(key);
    return this.commits.request();
  }

  isDrained(node: string): boolean {
    return this.drained.has(node);
  }

  saveDrained(node: string, drained: boolean): Promise<void> {
    if (drained) this.drained.add(node);
    else this.drained.delete(node);
    return this.commits.request();
  }

  /** Resolves once every change so far has been written, or has failed to be. */
  async flush(): Promise<void> {
    await this.commits.last;
  }

  private read(): void {
    try {
      const state = stateSchema.parse(JSON.parse(readFileSync(this.file, 'utf8')));
      for (const [key, block] of Object.entries(state.served)) this.served.set(key, block);
      for (const node of state.drained) this.drained.add(node);
    } catch {
      const keptAs = `${this.file}.unreadable-${Date.now()}`;
      this.readProblem = `Served heights and drains could not be read, so drain again any node that was drained. The file is kept as ${keptAs}`;
      this.onProblem(this.readProblem);
      try {
        renameSync(this.file, keptAs);
      } catch (error) {
        this.failed(error);
      }
    }
  }

  private async write(): Promise<void> {
    const state: z.input<typeof stateSchema> = {
      version: 1,
      served: Object.fromEntries(this.served),
      drained: [...this.drained],
    };
    try {
      await mkdir(this.dataDir, { recursive: true, mode: 0o700 });
      await writeFileAtomic(this.file, JSON.stringify(state), { mode: 0o600 });
      this.isDurable = true;
      this.writeProblem = undefined;
    } catch (error) {
      this.failed(error);
    }
  }

  private failed(error: unknown): void {
    this.writeProblem = `Served heights and drains will not survive a restart, so no block is served from a single copy: ${messageOf(error)}`;
    if (this.isDurable) this.onProblem(this.writeProblem);
    this.isDurable = false;
  }
}
