import type { Clock } from '../../src/clock.js';
import type { RecordEvent } from '../../src/events.js';

const MAX_WARNINGS = 20;
/** Longer than an agent waits between tries, so that a lasting fault stays on show. */
const SHOWN_MS = 90_000;

interface Warning {
  readonly address: string;
  readonly node: string | undefined;
  readonly at: number;
}

/** Recent trouble with agents. Each new kind is also recorded, while there is room to show it. */
export class AgentWarnings {
  private readonly warnings = new Map<string, Warning>();

  constructor(
    private readonly clock: Clock,
    private readonly record: RecordEvent,
  ) {}

  add(address: string, node: string | undefined, problem: string): void {
    const who = node === undefined ? 'An agent' : `The agent for "${node}"`;
    const message = `${who} at ${address} ${problem}${problem.endsWith('?') ? '' : '.'}`;
    const shown = this.list();
    if (!shown.includes(message)) {
      if (shown.length >= MAX_WARNINGS) return;
      this.record({ kind: 'agent-refused', message, ...(node !== undefined && { node }) });
    }
    this.warnings.set(message, { address, node, at: this.clock.now() });
  }

  /** The agent has now been let in, so what was wrong with it has been mended. */
  settle(address: string, node: string): void {
    this.remove((warning) => warning.address === address && warning.node === node);
  }

  list(): string[] {
    this.remove(({ at }) => this.clock.now() - at > SHOWN_MS);
    return [...this.warnings.keys()];
  }

  private remove(matches: (warning: Warning) => boolean): void {
    for (const [message, warning] of this.warnings) {
      if (matches(warning)) this.warnings.delete(message);
    }
  }
}
