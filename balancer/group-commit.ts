import { setImmediate } from 'node:timers/promises';

/** Runs one write to disk at a time. Each takes in every change that was made while it waited. */
export class GroupCommit<Result> {
  /** Settles once every change so far has been through a write. */
  last: Promise<Result> | undefined;
  private isDue = false;

  /** `write` must not reject. */
  constructor(private readonly write: () => Promise<Result>) {}

  request(): Promise<Result> {
    if (this.last && this.isDue) return this.last;
    this.isDue = true;
    return (this.last = this.after(this.last));
  }

  private async after(previous: Promise<Result> | undefined): Promise<Result> {
    await previous;
    await setImmediate();
    this.isDue = false;
    return this.write();
  }
}
