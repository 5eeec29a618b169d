import { existsSync, readFileSync } from 'node:fs';
import { mkdir, open, rename, type FileHandle } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { messageOf } from '../../../src/errors.js';
import { parseJson } from '../../../src/parse-json.js';
import { GroupCommit } from '../../group-commit.js';

const entrySchema = z.object({
  /** A write stays pending here until its block is final. */
  state: z.enum(['pending', 'lost']),
  pool: z.string(),
  ledger: z.string(),
  transaction: z.string(),
  requestId: z.string(),
  route: z.string(),
  client: z.string().nullable(),
  /** The node that acknowledged it. */
  node: z.string(),
  /** Unix milliseconds. */
  acknowledgedAt: z.number(),
  /** The served height when it was sent. No block up to that needs to be read for it. */
  sentAt: z.int(),
  /** Why it is held to be lost. */
  reason: z.string().nullable(),
});
/** All that is stored of an acknowledged write. Its body never is. */
export type JournalEntry = z.output<typeof entrySchema>;

const lineSchema = z.union([
  z.object({ version: z.literal(1), save: entrySchema }),
  z.object({ version: z.literal(1), remove: z.string() }),
]);
type Line = z.output<typeof lineSchema>;

/** The file is written afresh once it has this many lines more than twice what it needs. */
const SPARE_LINES = 10_000;

/** Keeps the writes that are being followed, so that a balancer that is killed forgets none. */
export class WriteJournal {
  private writeProblem: string | undefined;
  private readProblem: string | undefined;
  /** Where a file that could not be read must be kept, before it is replaced. */
  private keptAs: string | undefined;
  private readonly file: string;
  private readonly saved = new Map<string, JournalEntry>();
  private readonly commits = new GroupCommit(() => this.append());
  private unwritten: Line[] = [];
  /** Undefined while the file may end in half a line, so that it is written afresh. */
  private handle: FileHandle | undefined;
  private lineCount = 0;

  constructor(
    dataDir: string,
    private readonly onProblem: (message: string) => void,
  ) {
    this.file = join(dataDir, 'writes.jsonl');
    if (existsSync(this.file)) this.read();
  }

  /** Why the journal could not be read or written, in plain words. */
  get problem(): string | undefined {
    return this.writeProblem ?? this.readProblem;
  }

  get entries(): JournalEntry[] {
    return [...this.saved.values()];
  }

  /** Says whether it has been synced to disk. */
  save(entry: JournalEntry): Promise<boolean> {
    return this.change({ version: 1, save: entry });
  }

  remove(entry: JournalEntry): void {
    void this.change({ version: 1, remove: keyOf(entry) });
  }

  async flush(): Promise<void> {
    await this.commits.last;
  }

  async close(): Promise<void> {
    await this.flush();
    await this.closeFile();
  }

  private change(line: Line): Promise<boolean> {
    this.apply(line);
    this.unwritten.push(line);
    return this.commits.request();
  }

  private apply(line: Line): void {
    if ('save' in line) this.saved.set(keyOf(line.save), line.save);
    else this.saved.delete(line.remove);
  }

  private read(): void {
    try {
      // What follows the last line break was never synced, so its write was never acknowledged.
      const texts = readFileSync(this.file, 'utf8').split('\n').slice(0, -1);
      const lines = texts.map((text) => parseJson(lineSchema, text));
      for (const line of lines) if (line) this.apply(line);
      if (lines.includes(undefined)) throw new Error('it is damaged');
    } catch (error) {
      this.keptAs = `${this.file}.unreadable-${Date.now()}`;
      this.readProblem = `Not all pending writes could be read back, so check the latest by hand: ${messageOf(error)}. The file is kept as ${this.keptAs}`;
      this.onProblem(this.readProblem);
      void this.commits.request();
    }
  }

  private async append(): Promise<boolean> {
    const lines = this.unwritten.splice(0);
    try {
      if (this.lineCount > 2 * this.saved.size + SPARE_LINES) await this.closeFile();
      this.handle ??= await this.rewrite();
      await this.handle.appendFile(textOf(lines));
      this.lineCount += lines.length;
      this.writeProblem = undefined;
      return true;
    } catch (error) {
      const problem = `Pending writes cannot be saved, so each write's reply waits for its block: ${messageOf(error)}`;
      if (this.writeProblem === undefined) this.onProblem(problem);
      this.writeProblem = problem;
      await this.closeFile();
      return false;
    }
  }

  private async rewrite(): Promise<FileHandle> {
    const { file, keptAs } = this;
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    if (keptAs && existsSync(file)) await rename(file, keptAs);
    this.keptAs = undefined;
    const lines = this.entries.map((save): Line => ({ version: 1, save }));
    await writeFileAtomic(file, textOf(lines), { mode: 0o600 });
    this.lineCount = lines.length;
    // In this mode each append is synced by itself, which spares a reply a second trip to a thread.
    return open(file, 'as');
  }

  private async closeFile(): Promise<void> {
    await this.handle?.close().catch(() => undefined);
    this.handle = undefined;
  }
}

function keyOf({ pool, ledger, transaction }: JournalEntry): string {
  return `${pool}/${ledger}/${transaction}`;
}

function textOf(lines: readonly Line[]): string {
  return lines.map((line) => `${JSON.stringify(line)}\n`).join('');
}
