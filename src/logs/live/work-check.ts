import type { LogEvent } from '../../health/module.js';
import type { LogAnomaly } from '../detection/anomaly.js';
import type { TemplateKind } from '../detection/detector.js';
import { isError } from '../reading/level.js';
import type { CycleStep } from './cycle.js';

/** This many kinds of line that the model cannot place, errors aside, in one burst, are a node starting up. */
const BOOT_TEMPLATES = 8;
const BOOT_BURST_MS = 10_000;
/** A node that has just started catches up by unusual paths. */
const SETTLE_MS = 60_000;
/** A step that was passed over may still come in this time. */
const OVERDUE_MS = 2000;
/** An error belongs to a step once it has followed that step in this many passes in a row. */
const ERROR_PASSES = 2;
/** A log that is silent for this long, on a node that still serves well, has moved elsewhere. */
const ABANDONED_MS = 600_000;
const MAX_ERRORS = 100;

/** Evidence that a node's own work is going wrong. */
export type WorkFault = 'skipped' | 'stalled' | 'silent' | 'failing';

/** Where an entry came in the node's cycle. */
export interface CyclePosition {
  /** The entry before it, if that was a step of the cycle. */
  readonly after?: number;
}

/**
 * Decides which anomalies may cost a node traffic. A client can make a node write almost any line
 * at any moment, but it cannot keep the node from writing the steps of its own cycle. So only these
 * count: a step that never came, a stall between two steps, silence, and an error that comes at
 * the same step of every pass and nowhere else.
 */
export class WorkCheck {
  cycle: ReadonlyMap<number, CycleStep> = new Map();
  private bootedAt = -Infinity;
  private previous: number | undefined;
  /** When each step last came, on the log's clock, and how often it has. */
  private readonly steps = new Map<number, { time: number; passes: number }>();
  private readonly unplaced = new Map<number, number>();
  private readonly errors = new Map<number, { after?: number; pass: number; run: number }>();
  /** Errors that came inside a pass, if the next entry proves to be its next step. */
  private inside: number[] = [];
  private failing = false;
  private awaited: { step: number; passes: number; until: number }[] = [];
  private logTime = 0;

  observe(event: LogEvent, kind: TemplateKind, at: number): CyclePosition {
    const { template, level, time = at } = event;
    const position = { after: this.previous };
    this.logTime = time;
    if (kind !== 'event' && !isError(level)) this.noteUnplaced(template, at);
    if (kind === 'unseen' && isError(level)) {
      this.noteError(template);
      return position;
    }
    const step = this.cycle.get(template);
    if (step) this.steps.set(template, { time, passes: this.passesOf(template) + 1 });
    for (const error of this.inside.splice(0)) {
      const seen = this.errors.get(error)!;
      if (!step?.prompt) seen.run = 0;
      this.failing ||= seen.run >= ERROR_PASSES;
    }
    this.previous = step && template;
    return position;
  }

  /** Entries were lost, so nothing is concluded from what is missing. */
  interrupt(): void {
    this.previous = undefined;
    this.awaited = [];
    this.steps.clear();
  }

  /** The faults that these new anomalies show, and those that earlier ones have proved to be. */
  faults(found: readonly (CyclePosition & { anomaly: LogAnomaly })[], now: number): WorkFault[] {
    const faults = found.flatMap(({ anomaly, after }) => this.weigh(anomaly, after, now) ?? []);
    if (this.failing) faults.push('failing');
    this.failing = false;
    this.awaited = this.awaited.filter(({ step, passes }) => this.passesOf(step) === passes);
    if (this.awaited.some(({ until }) => until <= now)) faults.push('skipped');
    this.awaited = this.awaited.filter(({ until }) => until > now);
    return this.isBooting(now) ? [] : faults;
  }

  isBooting(now: number): boolean {
    return now - this.bootedAt < SETTLE_MS;
  }

  private weigh(
    anomaly: LogAnomaly,
    after: number | undefined,
    now: number,
  ): WorkFault | undefined {
    if (anomaly.reason === 'silent') {
      return this.steps.size > 0 && anomaly.actualMs < ABANDONED_MS ? 'silent' : undefined;
    }
    const step = 'template' in anomaly && after !== undefined && this.cycle.get(anomaly.template);
    if (!step) return undefined;
    if (anomaly.reason === 'timing') return step.prompt ? 'stalled' : undefined;
    if (anomaly.reason !== 'unlikely' || anomaly.expected === undefined) return undefined;

    const expected = this.cycle.get(anomaly.expected);
    const last = this.steps.get(anomaly.expected);
    // A step that came out of turn was not skipped, and nor was one that is not yet due.
    if (expected?.prompt && last && this.logTime - last.time > 0.75 * expected.periodMs) {
      const until = now + Math.min(OVERDUE_MS, expected.periodMs / 4);
      this.awaited.push({ step: anomaly.expected, passes: last.passes, until });
    }
    return undefined;
  }

  private passesOf(step: number | undefined): number {
    return step === undefined ? 0 : (this.steps.get(step)?.passes ?? 0);
  }

  private noteError(template: number): void {
    const [after, pass] = [this.previous, this.passesOf(this.previous)];
    const last = this.errors.get(template);
    if (!last && this.errors.size >= MAX_ERRORS) return;
    const again = after !== undefined && last?.after === after && last.pass === pass - 1;
    this.errors.set(template, { after, pass, run: again ? last.run + 1 : 1 });
    if (!this.inside.includes(template)) this.inside.push(template);
  }

  private noteUnplaced(template: number, at: number): void {
    this.unplaced.delete(template);
    this.unplaced.set(template, at);
    for (const [oldest, seenAt] of this.unplaced) {
      if (at - seenAt <= BOOT_BURST_MS && this.unplaced.size <= BOOT_TEMPLATES) break;
      this.unplaced.delete(oldest);
    }
    if (this.unplaced.size < BOOT_TEMPLATES) return;
    this.bootedAt = at;
    // It may have a new role or log level, so a step is owed only once it has been seen again.
    this.interrupt();
  }
}
