import type { Random } from '../../random.js';

/** Errors beyond this pull no harder (Huber's loss), so that a rare spike teaches little. */
const ERROR_LIMIT = 0.1;

/** One hidden layer of rectified units, trained by back-propagation one example at a time. */
export class Perceptron {
  /** Each row ends with its bias. */
  private readonly inner: Float64Array;
  private readonly outer: Float64Array;
  private readonly hidden: Float64Array;
  private readonly blame: Float64Array;
  private readonly output: Float64Array;

  constructor(inputs: number, units: number, outputs: number, random: Random) {
    const range = Math.sqrt(3 / inputs);
    this.inner = new Float64Array(units * (inputs + 1)).map(() => range * (2 * random() - 1));
    // An untrained network answers zero, and so corrects nothing.
    this.outer = new Float64Array(outputs * (units + 1));
    this.hidden = new Float64Array(units);
    this.blame = new Float64Array(units);
    this.output = new Float64Array(outputs);
  }

  /** The answer is valid until the next call. */
  predict(input: Float64Array): Float64Array {
    const { hidden, output } = this;
    applyLayer(this.inner, input, hidden);
    for (let unit = 0; unit < hidden.length; unit++) if (hidden[unit]! < 0) hidden[unit] = 0;
    applyLayer(this.outer, hidden, output);
    return output;
  }

  train(input: Float64Array, target: Float64Array, rate: number): void {
    const { hidden, blame, outer } = this;
    const errors = this.predict(input);
    blame.fill(0);
    for (let row = 0; row < errors.length; row++) {
      const error = Math.max(-1, Math.min(1, (errors[row]! - target[row]!) / ERROR_LIMIT));
      errors[row] = error;
      const start = row * (hidden.length + 1);
      for (let unit = 0; unit < hidden.length; unit++) {
        if (hidden[unit]! > 0) blame[unit]! += error * outer[start + unit]!;
      }
    }
    descend(outer, hidden, errors, rate);
    descend(this.inner, input, blame, rate);
  }
}

function applyLayer(weights: Float64Array, input: Float64Array, output: Float64Array): void {
  for (let row = 0, at = 0; row < output.length; row++) {
    let sum = 0;
    for (let i = 0; i < input.length; i++) sum += weights[at++]! * input[i]!;
    output[row] = sum + weights[at++]!;
  }
}

function descend(
  weights: Float64Array,
  input: Float64Array,
  errors: Float64Array,
  rate: number,
): void {
  for (let row = 0; row < errors.length; row++) {
    const step = rate * errors[row]!;
    if (step === 0) continue;
    let at = row * (input.length + 1);
    for (let i = 0; i < input.length; i++) weights[at++]! -= step * input[i]!;
    weights[at]! -= step;
  }
}
