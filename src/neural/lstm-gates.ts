/**
 * The element-wise half of an LSTM step, fused into one loop each way. As separate tensor
 * operations it costs several times the step's matrix product.
 */
export interface GateStep {
  readonly units: number;
  /** Rows of `[input | forget | candidate | output]`, each `units` wide. */
  readonly gates: Float32Array;
  /** `[input | forget | output]` weights on the cell, each repeating along the rows. */
  readonly peepholes: Float32Array;
  readonly cellBefore: Float32Array;
  readonly cell: Float32Array;
  readonly squashedCell: Float32Array;
}

/** Gradients of the loss with respect to the values of the same names. */
export interface GateGradients {
  readonly hidden: Float32Array;
  /** Comes in for this step's cell, and is overwritten with that for the cell before. */
  readonly cell: Float32Array;
  readonly gates: Float32Array;
  readonly peepholes: Float32Array;
}

const sigmoid = (x: number): number => 1 / (1 + Math.exp(-x));
// V8's Math.tanh is much slower than its Math.exp.
const tanh = (x: number): number => 2 * sigmoid(2 * x) - 1;

/** Turns the step's weighted sums into activations in place, and fills in its cell and `hidden`. */
export function openGates(step: GateStep, hidden: Float32Array): void {
  const { units, gates, peepholes, cellBefore, cell, squashedCell } = step;
  const span = peepholes.length / 3;
  for (let row = 0; row < cell.length; row += units) {
    const firstPeephole = row % span;
    for (let unit = 0; unit < units; unit++) {
      const at = row + unit;
      const gate = 4 * row + unit;
      const peephole = firstPeephole + unit;
      const before = cellBefore[at]!;
      const input = sigmoid(gates[gate]! + peepholes[peephole]! * before);
      const forget = sigmoid(gates[gate + units]! + peepholes[peephole + span]! * before);
      const candidate = tanh(gates[gate + 2 * units]!);
      const after = forget * before + input * candidate;
      const output = sigmoid(gates[gate + 3 * units]! + peepholes[peephole + 2 * span]! * after);
      const squashed = tanh(after);
      gates[gate] = input;
      gates[gate + units] = forget;
      gates[gate + 2 * units] = candidate;
      gates[gate + 3 * units] = output;
      cell[at] = after;
      squashedCell[at] = squashed;
      hidden[at] = output * squashed;
    }
  }
}

/** Back-propagates through a step that `openGates` has run. */
export function differentiateGates(step: GateStep, gradients: GateGradients): void {
  const { units, gates, peepholes, cellBefore, cell, squashedCell } = step;
  const { hidden: dHidden, cell: dCell, gates: dGates, peepholes: dPeepholes } = gradients;
  const span = peepholes.length / 3;
  for (let row = 0; row < cell.length; row += units) {
    const firstPeephole = row % span;
    for (let unit = 0; unit < units; unit++) {
      const at = row + unit;
      const gate = 4 * row + unit;
      const peephole = firstPeephole + unit;
      const input = gates[gate]!;
      const forget = gates[gate + units]!;
      const candidate = gates[gate + 2 * units]!;
      const output = gates[gate + 3 * units]!;
      const before = cellBefore[at]!;
      const squashed = squashedCell[at]!;
      const dOutput = dHidden[at]! * squashed * output * (1 - output);
      const dAfter =
        dCell[at]! +
        dHidden[at]! * output * (1 - squashed * squashed) +
        dOutput * peepholes[peephole + 2 * span]!;
      const dInput = dAfter * candidate * input * (1 - input);
      const dForget = dAfter * before * forget * (1 - forget);
      dGates[gate] = dInput;
      dGates[gate + units] = dForget;
      dGates[gate + 2 * units] = dAfter * input * (1 - candidate * candidate);
      dGates[gate + 3 * units] = dOutput;
      dCell[at] =
        dAfter * forget + dInput * peepholes[peephole]! + dForget * peepholes[peephole + span]!;
      dPeepholes[peephole]! += dInput * before;
      dPeepholes[peephole + span]! += dForget * before;
      dPeepholes[peephole + 2 * span]! += dOutput * cell[at]!;
    }
  }
}
