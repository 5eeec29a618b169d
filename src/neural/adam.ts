const MEAN_DECAY = 0.9;
const VARIANCE_DECAY = 0.999;
const EPSILON = 1e-8;

/**
 * Adam over one flat array. TensorFlow.js's own spends a dozen kernel calls on each variable,
 * which rivals the gradient's cost in networks this small, and hides its learning rate.
 */
export class Adam {
  private readonly mean: Float64Array;
  private readonly variance: Float64Array;
  private steps = 0;

  constructor(
    size: number,
    private readonly clipNorm: number,
  ) {
    this.mean = new Float64Array(size);
    this.variance = new Float64Array(size);
  }

  /** Moves `weights` in place, after scaling the gradient down to at most the clipping norm. */
  step(weights: Float32Array, gradient: Float32Array, learningRate: number): void {
    const { mean, variance } = this;
    let squares = 0;
    for (let i = 0; i < gradient.length; i++) squares += gradient[i]! * gradient[i]!;
    const clip = Math.min(1, this.clipNorm / Math.sqrt(squares));
    this.steps++;
    const stride = learningRate / (1 - MEAN_DECAY ** this.steps);
    const varianceBias = 1 - VARIANCE_DECAY ** this.steps;
    for (let i = 0; i < weights.length; i++) {
      const slope = gradient[i]! * clip;
      mean[i] = MEAN_DECAY * mean[i]! + (1 - MEAN_DECAY) * slope;
      variance[i] = VARIANCE_DECAY * variance[i]! + (1 - VARIANCE_DECAY) * slope * slope;
      weights[i]! -= (stride * mean[i]!) / (Math.sqrt(variance[i]! / varianceBias) + EPSILON);
    }
  }
}
