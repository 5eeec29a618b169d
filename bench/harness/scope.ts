import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Owns what a benchmark starts, and ends it in reverse order. */
export class Scope {
  private static readonly open = new Set<Scope>();
  private readonly cleanUps: (() => unknown)[] = [];
  private closing: Promise<void> | undefined;

  static async run<Result>(body: (scope: Scope) => Promise<Result>): Promise<Result> {
    const scope = new Scope();
    Scope.open.add(scope);
    try {
      return await body(scope);
    } finally {
      await scope.close();
    }
  }

  static async closeAll(): Promise<void> {
    await Promise.all([...Scope.open].map((scope) => scope.close()));
  }

  defer(cleanUp: () => unknown): void {
    this.cleanUps.unshift(cleanUp);
  }

  folder(): string {
    const path = mkdtempSync(join(tmpdir(), 'chainvane-bench-'));
    this.defer(() => rmSync(path, { recursive: true, force: true }));
    return path;
  }

  every(ms: number, action: () => void): void {
    const timer = setInterval(action, ms);
    this.defer(() => clearInterval(timer));
  }

  private close(): Promise<void> {
    return (this.closing ??= this.cleanUp());
  }

  private async cleanUp(): Promise<void> {
    for (let next; (next = this.cleanUps.shift());) await next();
    Scope.open.delete(this);
  }
}
