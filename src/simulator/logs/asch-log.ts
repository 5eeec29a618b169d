import { seededRandom, type Random } from '../../random.js';

export const LOG_FAULTS = ['skipped-step', 'stalled-commit', 'unknown-error'] as const;
export type LogFault = (typeof LOG_FAULTS)[number];

export interface LogLine {
  /** Unix milliseconds. */
  readonly time: number;
  /** One entry, which may span several lines, ending in a newline. */
  readonly text: string;
}

export interface AschLogOptions {
  readonly seed: number;
  /** Unix milliseconds of the first slot. */
  readonly start: number;
  readonly blockMs?: number;
  /** The share of blocks that this node forges. It receives the rest. */
  readonly forgeShare?: number;
  readonly requestsPerBlock?: number;
}

type Step = readonly [level: string, place: string, message: string];

/** A stalled commit takes this share of the slot. */
const STALL = 0.6;

/** Writes what an Asch 1.5 node logs at `debug`, a block at a time. */
export class AschLog {
  private readonly random: Random;
  private readonly blockMs: number;
  private height = 1;

  constructor(private readonly options: AschLogOptions) {
    this.random = seededRandom(options.seed);
    this.blockMs = options.blockMs ?? 10_000;
  }

  /** The entries of the next slot, in time order. */
  nextBlock(fault?: LogFault): LogLine[] {
    const slot = this.options.start + (this.height++ - 1) * this.blockMs;
    const transactions = Math.floor(this.random() ** 3 * 6);
    const lines: LogLine[] = [];
    let time = slot + this.random() * 100;
    for (const step of this.blockSteps(transactions)) {
      const saved = step[2].startsWith('SUCCESS saveChanges');
      // Mostly a few milliseconds, with the odd garbage collection.
      time += -Math.log(1 - this.random()) * (saved ? 25 : 4) + (this.random() < 0.002 ? 300 : 0);
      if (saved && fault === 'stalled-commit') time += STALL * this.blockMs;
      if (!saved || fault !== 'skipped-step') lines.push(format(time, step));
      if (saved && fault === 'unknown-error') {
        const message =
          'SQLITE_CORRUPT: database disk image is malformed\n    at Statement.run (sqlite.js:88:11)';
        lines.push(format(time, ['error', 'index.js:1 (t.SqliteWrapper.execute)', message]));
      }
    }
    lines.push(
      ...this.requests(slot),
      ...this.transactions(transactions, time, slot + this.blockMs),
    );
    return lines.sort((a, b) => a.time - b.time);
  }

  private blockSteps(transactions: number): Step[] {
    const { height } = this;
    const [id, round, slot] = [this.hash(), Math.ceil(height / 21), 33_000_000 + height];
    const outcome = `correctly with ${transactions} transactions, 0 in pool`;
    const begin: Step[] = [
      [
        'debug',
        'index.js:1 (p.rollbackBlock)',
        `BEGIN rollbackBlock ( height : ${height - 1} -> ${height - 1} )`,
      ],
      [
        'info',
        'index.js:1 (p.rollbackBlock)',
        `SUCCESS rollbackBlock ( height : ${height - 1} -> ${height - 1} )`,
      ],
      ['info', 'index.js:1 (p.beginBlock)', `BEGIN block height = ${height}`],
    ];
    const commit: Step[] = [
      ['debug', 'index.js:1 (p.commitBlock)', `BEGIN commitBlock height = ${height}`],
      ['debug', 'index.js:1 (d.saveChanges)', `BEGIN saveChanges ( serial = ${height} )`],
      ['debug', 'index.js:1 (d.saveChanges)', `SUCCESS saveChanges ( serial = ${height} )`],
      ['info', 'index.js:1 (p.commitBlock)', `SUCCESS commitBlock height = ${height}`],
    ];
    if (this.random() >= (this.options.forgeShare ?? 1 / 3)) {
      return [
        [
          'info',
          'blocks.js:864 ()',
          `Received new block id: ${id} height: ${height} round: ${round} slot: ${slot}`,
        ],
        ...begin,
        ...commit,
        ['info', 'blocks.js:469 (Blocks.processBlock)', `Block applied ${outcome}`],
      ];
    }
    const header = `{ id:\n   '${id}',\n  height: ${height},\n  prevBlockId:\n   '${this.hash()}' }`;
    return [
      ...begin,
      ['info', 'blocks.js:822 (Blocks.generateBlock)', 'get active delegate keypairs len: 21'],
      ...commit,
      ['info', 'blocks.js:367 (Blocks.commitGeneratedBlock)', `Commit generated block ${outcome}`],
      [
        'debug',
        'transport.js:277 (Transport.broadcast)',
        `broadcast topic 'newBlockHeader' ${header}`,
      ],
      [
        'info',
        'blocks.js:827 (Blocks.generateBlock)',
        `Forged new block id: ${id}, height: ${height}, round: ${round}, slot: ${slot}, reward: 350000000`,
      ],
    ];
  }

  private requests(slot: number): LogLine[] {
    const paths = ['/api/blocks/getHeight', '/api/system', `/api/v2/blocks/${this.height - 1}`];
    const length = Math.round(2 * this.random() * (this.options.requestsPerBlock ?? 20));
    return Array.from({ length }, (_, i) =>
      format(slot + this.random() * this.blockMs, [
        'debug',
        'init.js:277 (scope.network.app.use)',
        `receive request: GET ${paths[i % paths.length] ?? ''} from 127.0.0.1`,
      ]),
    );
  }

  /** A node takes transactions and blocks through one queue, so their steps never interleave. */
  private transactions(count: number, from: number, until: number): LogLine[] {
    return Array.from({ length: count }).flatMap(() => {
      const [id, time] = [this.hash(), from + this.random() * Math.max(0, until - from)];
      const steps: Step[] =
        this.random() < 0.1
          ? [
              [
                'warn',
                'transport.js:240 ()',
                `Receive invalid transaction ${id} Error: Insufficient balance`,
              ],
            ]
          : [
              ['info', 'transport.js:232 ()', `Received transaction ${id} from http client`],
              ['debug', 'transactions.js:190 ()', `apply unconfirmed transaction ${id}`],
              ['debug', 'transactions.js:160 ()', 'verify unconfirmed transaction type 1'],
            ];
      return steps.map((step) => format(time, step));
    });
  }

  private hash(): string {
    return Buffer.from(Array.from({ length: 32 }, () => this.random() * 256)).toString('hex');
  }
}

function format(exactTime: number, [level, place, message]: Step): LogLine {
  const time = Math.floor(exactTime);
  const seconds = new Date(time).toISOString().slice(0, 19).replace('T', ' ');
  const hundredths = String(Math.round((time % 1000) / 10)).padStart(2, '0');
  return { time, text: `${seconds}.${hundredths} <${level}> ${place} ${message}\n` };
}
