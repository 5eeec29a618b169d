import { formatDuration } from '../../duration.js';
import { messageOf } from '../../errors.js';
import type { TrainingSet } from '../detection/learn.js';
import type { LogModel } from '../detection/model.js';
import type { Journal } from './journal.js';

const MIN_ENTRIES = 100;
const REFRESH_MS = 24 * 3600_000;
const LOOK_EVERY_MS = 60_000;

export type Train = (trainingSet: TrainingSet) => Promise<LogModel>;

/** Decides when one log is learnt again, and has that done in the background. */
export class Retrainer {
  /** What it is waiting for or doing, for status. */
  note: string | undefined;
  /** The operator has corrected the model, and the new one is not ready. */
  corrected = false;
  private busy = false;
  private nextLookAt = -Infinity;
  private lastAt = -Infinity;
  private dueAt = Infinity;

  constructor(
    private readonly journal: Journal,
    private readonly train: Train,
    private readonly learnForMs: number,
    private readonly onModel: (model: LogModel) => void,
    /** How many entries the present model was learnt from. */
    public learntFrom = 0,
  ) {}

  /** The journal holds something that the model should know. */
  request(urgent: boolean): void {
    this.corrected ||= urgent;
    this.dueAt = Math.min(this.dueAt, this.lastAt + (urgent ? 0 : this.learnForMs));
  }

  tick(now: number): void {
    if (this.busy || (now < this.nextLookAt && now < this.dueAt)) return;
    if (this.learntFrom > 0) this.nextLookAt = now + LOOK_EVERY_MS;
    const { entries, spanMs } = this.journal.measure();
    if (this.learntFrom === 0 && (spanMs < this.learnForMs || entries < MIN_ENTRIES)) {
      this.note = `learning: ${formatDuration(spanMs)} of ${formatDuration(this.learnForMs)} of healthy logs, ${entries} entries`;
      return;
    }
    const doubled = entries >= 2 * this.learntFrom;
    // After a long illness, too little that is normal may be left to better the present model.
    const due = now >= this.dueAt && entries >= this.learntFrom / 2;
    if (doubled || due) void this.retrain(now);
    else this.corrected = false;
  }

  private async retrain(now: number): Promise<void> {
    this.busy = true;
    this.lastAt = now;
    this.dueAt = now + REFRESH_MS;
    this.note = this.learntFrom === 0 ? 'training' : 'retraining';
    const trainingSet = this.journal.trainingSet();
    try {
      const model = await this.train(trainingSet);
      const steps = trainingSet.sequences.flatMap(({ templates }) => templates);
      this.learntFrom = steps.filter((template) => !model.background.includes(template)).length;
      this.note = undefined;
      this.onModel(model);
    } catch (error) {
      this.note = `could not train: ${messageOf(error)}`;
      this.nextLookAt = this.dueAt = now + LOOK_EVERY_MS;
    } finally {
      this.busy = false;
      // A correction that came during training needs another.
      this.corrected &&= this.dueAt <= now;
    }
  }
}
