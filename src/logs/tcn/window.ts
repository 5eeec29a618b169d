/** How many past events the network sees. */
export const WINDOW = 40;

/** Symbols are the network's names for events. 0 pads a short window. */
export const END = 1;
export const FIRST_EVENT = 2;
export const MAX_EVENTS = 500;

const DELAY_STEPS = 64;
const STEPS_PER_UNIT = 4;

/** One step of a sequence: what came before, and what came. */
export interface Example {
  /**
   * One character per past event, holding its symbol and its rounded delay. Logs repeat themselves,
   * and as strings equal windows are trained on and scored once.
   */
  readonly window: string;
  readonly symbol: number;
  /** `ln(1 + seconds)` since the event `k` back. NaN where there is none, or no clock. */
  readonly delay: number;
}

export const toDelay = (ms: number): number => Math.log1p(Math.max(0, ms) / 1000);
export const toMs = (delay: number): number => Math.expm1(Math.max(0, delay)) * 1000;

export const symbolOf = (code: number): number => Math.floor(code / DELAY_STEPS);
export const lastSymbol = (window: string): number =>
  symbolOf(window.charCodeAt(window.length - 1));
export const delayOf = (code: number): number => (code % DELAY_STEPS) / STEPS_PER_UNIT;

/** The recent past of one sequence. Training and detection both walk logs with it. */
export class Context {
  private window = '';
  private readonly times: number[] = [];

  /** Without `k`, delays are not measured. `caps` gives, by event, the most delay that is shown. */
  constructor(
    private readonly k?: number,
    private readonly caps: readonly number[] = [],
  ) {}

  advance(symbol: number, time: number): Example {
    const measurable = this.k !== undefined && this.times.push(time) > this.k;
    const delay = measurable ? toDelay(time - this.times.shift()!) : NaN;
    const example = { window: this.window, symbol, delay };
    const shown = Math.min(delay || 0, this.caps[symbol - FIRST_EVENT] ?? Infinity);
    const steps = Math.min(DELAY_STEPS - 1, Math.round(shown * STEPS_PER_UNIT));
    this.window = this.window.slice(1 - WINDOW) + String.fromCharCode(symbol * DELAY_STEPS + steps);
    return example;
  }
}
