import { request } from 'undici';

/** What clients saw since the last look. */
export interface Count {
  /** Reads, by the node that answered. */
  readonly answered: Record<string, number>;
  failed: number;
  /** Reads from an older block than one that had finished before they began. */
  stale: number;
  /** The nodes that answered in the last moments before a job began. */
  readonly beforeJob?: readonly string[];
}

export const RECORDS = '/api/chains/records';
const PATIENTS = 20;
const NOTES = ['blood pressure 120/80', 'influenza vaccine given', 'cholesterol in range'];

/** The demo's clients: they read patients' records, and add a note now and then. */
export class Clinic {
  private count: Count = { answered: {}, failed: 0, stale: 0 };
  private answers: { node: string; at: number }[] = [];
  private newest = 0;
  private notes = 0;

  constructor(private readonly balancer: string) {}

  takeCount(): Count {
    const { count } = this;
    this.count = { answered: {}, failed: 0, stale: 0 };
    this.answers = [];
    return count;
  }

  /** The node behind each read that was answered in the last `ms`. */
  latestAnswers(ms: number): string[] {
    return this.answers.filter(({ at }) => performance.now() - at < ms).map(({ node }) => node);
  }

  read(): void {
    const { newest } = this;
    const patient = 1 + Math.floor(Math.random() * PATIENTS);
    void this.ask(`/records/patient-${patient}`, { method: 'GET' }).then((answer) => {
      if (!answer) return;
      const { answered } = this.count;
      answered[answer.node] = (answered[answer.node] ?? 0) + 1;
      this.answers.push({ node: answer.node, at: performance.now() });
      if (answer.height < newest) this.count.stale++;
      this.newest = Math.max(this.newest, answer.height);
    });
  }

  write(): void {
    const args = [`patient-${1 + (this.notes % PATIENTS)}`, NOTES[this.notes++ % NOTES.length]];
    const fields = { secret: 'demo', fee: '10000000', type: 1000, args: JSON.stringify(args) };
    void this.ask('/transactions/unsigned', {
      method: 'PUT',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(fields),
    });
  }

  /** The node itself says who answered and from which block, so the balancer is not its own judge. */
  private async ask(
    path: string,
    options: Parameters<typeof request>[1],
  ): Promise<{ node: string; height: number } | undefined> {
    try {
      const { body, headers } = await request(new URL(RECORDS + path, this.balancer), options);
      const { success } = (await body.json()) as { success?: boolean };
      if (!success) throw new Error('refused');
      return { node: String(headers['x-sim-node']), height: Number(headers['x-sim-height']) };
    } catch {
      this.count.failed++;
      return undefined;
    }
  }
}
