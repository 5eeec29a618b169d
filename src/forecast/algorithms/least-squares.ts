/** Ridge regression with several outputs, over rows that arrive one by one and slowly fade. */
export class LeastSquares {
  /** The lower triangle of XᵀX, row by row. */
  private readonly gram: Float64Array;
  private readonly moments: Float64Array;
  private readonly weights: Float64Array;

  constructor(
    private readonly inputs: number,
    private readonly outputs: number,
  ) {
    this.gram = new Float64Array(rowStart(inputs));
    this.moments = new Float64Array(outputs * inputs);
    this.weights = new Float64Array(outputs * inputs);
  }

  add(input: Float64Array, output: Float64Array, weight: number): void {
    const { gram, moments, inputs, outputs } = this;
    for (let i = 0, at = 0; i < inputs; i++) {
      const weighted = weight * input[i]!;
      for (let j = 0; j <= i; j++) gram[at++]! += weighted * input[j]!;
    }
    for (let row = 0, at = 0; row < outputs; row++) {
      const weighted = weight * output[row]!;
      for (let i = 0; i < inputs; i++) moments[at++]! += weighted * input[i]!;
    }
  }

  /** Multiplies the weight of every row so far. */
  fade(factor: number): void {
    for (const sums of [this.gram, this.moments]) {
      for (let i = 0; i < sums.length; i++) sums[i]! *= factor;
    }
  }

  /** Solves by Cholesky. The penalty is a share of the inputs' mean square, so it has no unit. */
  solve(penalty: number): void {
    const { inputs, weights } = this;
    const factor = this.gram.slice();
    let trace = 0;
    for (let i = 0; i < inputs; i++) trace += factor[rowStart(i) + i]!;
    const ridge = (penalty * trace) / inputs + 1e-200;

    for (let i = 0; i < inputs; i++) {
      const row = rowStart(i);
      for (let j = 0; j <= i; j++) {
        const other = rowStart(j);
        let sum = factor[row + j]!;
        for (let k = 0; k < j; k++) sum -= factor[row + k]! * factor[other + k]!;
        factor[row + j] = j < i ? sum / factor[other + j]! : Math.sqrt(Math.max(0, sum) + ridge);
      }
    }
    weights.set(this.moments);
    for (let start = 0; start < weights.length; start += inputs) {
      for (let i = 0; i < inputs; i++) {
        const row = rowStart(i);
        let sum = weights[start + i]!;
        for (let k = 0; k < i; k++) sum -= factor[row + k]! * weights[start + k]!;
        weights[start + i] = sum / factor[row + i]!;
      }
      for (let i = inputs - 1; i >= 0; i--) {
        const row = rowStart(i);
        const solved = (weights[start + i]! /= factor[row + i]!);
        for (let k = 0; k < i; k++) weights[start + k]! -= factor[row + k]! * solved;
      }
    }
  }

  predict(input: Float64Array, output: Float64Array): void {
    const { weights, inputs, outputs } = this;
    for (let row = 0, at = 0; row < outputs; row++) {
      let sum = 0;
      for (let i = 0; i < inputs; i++) sum += weights[at++]! * input[i]!;
      output[row] = sum;
    }
  }
}

function rowStart(row: number): number {
  return (row * (row + 1)) >> 1;
}
