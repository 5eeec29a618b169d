import { ROUTING_STEPS } from '../health/module.js';
import { Scoreboard } from './scoreboard.js';

/** Values after which an error counts for a third. */
const MEMORY = 300;
/** A bolder forecast must have been scored this often, and be this far ahead, or it may be luck. */
const LEAST_SCORED = 30;
const CLEAR_LEAD = 0.95;
/** An error this many times the usual one means that the series may have jumped to a new level. */
const SURPRISE = 5;
/** A model then takes a few steps to catch up, which the last value does not. */
const CATCH_UP_STEPS = 6;
/** A model whose latest errors are this many times the last value's has been left behind. */
const TRAILING = 2;
const [LAST_VALUE, CAUTIOUS, BOLD] = [0, 1, 2];

/**
 * Passes on a model's forecast only where it has been beating the last value. After a jump, the cautious
 * forecast trusts the last value at once. The bold one waits a step, in case it was only a spike.
 */
export class LastValueGuard {
  /** The first steps are judged apart, because the last value is hardest to beat there. */
  private readonly firstStep = new Scoreboard(3, MEMORY, 1);
  private readonly routingSteps = new Scoreboard(3, MEMORY, ROUTING_STEPS);
  private readonly allSteps = new Scoreboard(3, MEMORY);
  private readonly boards = [this.firstStep, this.routingSteps, this.allSteps];
  /** The last value and the bare model, lately and over the whole memory. */
  private readonly lately = new Scoreboard(2, 2, 1);
  private readonly usually = new Scoreboard(1, MEMORY, 1);
  private expected: number | undefined;
  private last = 0;
  private stepsSinceSurprise = Infinity;

  observe(value: number): void {
    const { errors, weight } = this.usually;
    const error = Math.abs(value - (this.expected ?? value));
    const isSurprise = error * weight > SURPRISE * errors[0]!;
    this.stepsSinceSurprise = isSurprise ? 0 : this.stepsSinceSurprise + 1;
    for (const board of [...this.boards, this.lately, this.usually]) board.observe(value);
    this.expected = undefined;
    this.last = value;
  }

  guard(forecast: Float64Array): Float64Array {
    const lastValue = new Float64Array(forecast.length).fill(this.last);
    const [lastValueError, modelError] = [this.lately.errors[0]!, this.lately.errors[1]!];
    const isTrailing = modelError > TRAILING * lastValueError;
    const isCatchingUp =
      this.stepsSinceSurprise === 0 ||
      (this.stepsSinceSurprise < CATCH_UP_STEPS && modelError > lastValueError);
    const rivals = [
      lastValue,
      isTrailing || isCatchingUp ? lastValue : forecast,
      isTrailing ? lastValue : forecast,
    ];
    for (const board of this.boards) board.enter(rivals);
    this.lately.enter([lastValue, forecast]);
    this.usually.enter([forecast]);
    this.expected = forecast[0];

    const [first, routing, rest] = this.boards.map((board) => rivals[winnerOf(board)]!);
    return forecast.map(
      (_, step) => (step === 0 ? first : step < ROUTING_STEPS ? routing : rest)![step]!,
    );
  }
}

function winnerOf({ errors, scored }: Scoreboard): number {
  let winner = LAST_VALUE;
  if (scored < LEAST_SCORED) return winner;
  for (const bolder of [CAUTIOUS, BOLD]) {
    if (errors[bolder]! < CLEAR_LEAD * errors[winner]!) winner = bolder;
  }
  return winner;
}
