import type { Clock } from '../../src/clock.js';
import type { RecordEvent } from '../../src/events.js';
import type { HistoryStore } from '../../src/store/history-store.js';
import type { Assessments, DatedAssessment, ModuleSpec, Update } from './module-messages.js';
import { ModuleWorker } from './module-worker.js';

const FIRST_RETRY_MS = 5000;
const LAST_RETRY_MS = 600_000;
const MAX_REASON = 300;

export interface ModuleStatus {
  readonly name: string;
  readonly state: 'starting' | 'running' | 'set-aside';
  readonly reason?: string;
}

export interface SupervisorOptions {
  readonly clock: Clock;
  readonly store: HistoryStore;
  readonly record: RecordEvent;
  /** What a module that starts now must be told. */
  readonly briefing: () => Iterable<Update>;
  readonly onChange: (node: string) => void;
}

/** Keeps one module running. When it fails it is set aside, and tried again ever more rarely. */
export class ModuleSupervisor {
  status: ModuleStatus;
  readonly assessments = new Map<string, DatedAssessment>();

  private worker: ModuleWorker | undefined;
  private startedAt = 0;
  private retryAt = 0;
  private failures = 0;

  constructor(
    readonly spec: ModuleSpec,
    private readonly options: SupervisorOptions,
  ) {
    this.status = { name: spec.name, state: 'starting' };
    this.start();
  }

  send(update: Update): void {
    if (update[1] === 'left') this.assessments.delete(update[0]);
    this.worker?.send(update);
  }

  tick(timeoutMs: number): void {
    if (!this.worker && this.options.clock.now() >= this.retryAt) this.start();
    this.worker?.tick(timeoutMs);
  }

  flush(): void {
    this.worker?.flushIfIdle();
  }

  async close(): Promise<void> {
    await this.worker?.close();
  }

  private start(): void {
    const { clock, store, briefing } = this.options;
    this.startedAt = clock.now();
    this.worker = new ModuleWorker({
      spec: this.spec,
      clock,
      store,
      onAssessments: (assessments) => this.accept(assessments),
      onFailure: (reason) => this.setAside(reason.slice(0, MAX_REASON)),
    });
    for (const update of briefing()) this.send(update);
  }

  private accept(assessments: Assessments): void {
    const { name, state } = this.status;
    if (state !== 'running') this.status = { name, state: 'running' };
    if (state === 'set-aside') {
      this.options.record({ kind: 'module', message: `${name} is running again.` });
    }
    for (const [node, assessment] of assessments) {
      this.assessments.set(node, assessment);
      this.options.onChange(node);
    }
  }

  private setAside(reason: string): void {
    const { clock, record, onChange } = this.options;
    const { name, reason: lastReason } = this.status;
    if (clock.now() - this.startedAt > LAST_RETRY_MS) this.failures = 0;
    this.retryAt = clock.now() + Math.min(LAST_RETRY_MS, FIRST_RETRY_MS * 2 ** this.failures++);
    this.worker = undefined;
    this.status = { name, state: 'set-aside', reason };
    if (reason !== lastReason) {
      record({ kind: 'module', message: `${name} was set aside: ${reason}` });
    }
    const nodes = [...this.assessments.keys()];
    this.assessments.clear();
    nodes.forEach(onChange);
  }
}
