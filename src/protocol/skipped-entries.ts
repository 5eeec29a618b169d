import type { LogFrame } from './frames.js';

/** Far more files than are ever followed, so that made-up names cannot fill memory. */
const MAX_FILES = 10_000;

/**
 * Counts the log entries that were shed under load, until the next frame of the same file can carry
 * the count. A detector that is not told of a gap would take it for steps that the node skipped.
 */
export class SkippedEntries {
  private readonly counts = new Map<string, number>();

  /** `key` names the file, where its path alone does not. */
  skip({ file, events, dropped = 0 }: LogFrame, key = file): void {
    const earlier = this.counts.get(key);
    if (earlier === undefined && this.counts.size >= MAX_FILES) return;
    this.counts.set(key, (earlier ?? 0) + dropped + events.length);
  }

  /** The frame to pass on, with what was skipped before it added to its `dropped`. */
  pass<Frame extends LogFrame>(frame: Frame, key = frame.file): Frame {
    const skipped = this.counts.get(key);
    this.counts.delete(key);
    return skipped ? { ...frame, dropped: skipped + (frame.dropped ?? 0) } : frame;
  }
}
