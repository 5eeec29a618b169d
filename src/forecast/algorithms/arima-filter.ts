/** ARIMA(p,1,q) with no constant: `Δyₜ = Σ arᵢ·Δyₜ₋ᵢ + eₜ + Σ maⱼ·eₜ₋ⱼ`. */
export interface Coefficients {
  readonly ar: readonly number[];
  readonly ma: readonly number[];
}

export interface Filtered {
  /** −2 × the exact Gaussian log-likelihood, at the best innovation variance. */
  readonly deviance: number;
  readonly variance: number;
  /** The state predicted for the step after the last value. */
  readonly state: Float64Array;
}

/**
 * Runs a Kalman filter over the differences of `values`, in Harvey's state-space form. The one-step
 * error at each value after the first is written to `residuals`.
 */
export function filter(
  { ar, ma }: Coefficients,
  values: Float64Array,
  residuals?: Float64Array,
): Filtered {
  const size = Math.max(ar.length, ma.length + 1);
  // A spare row and column of zeros lets the recursions read one place past the end.
  const stride = size + 1;
  const phi = padded(ar, stride);
  const theta = padded([1, ...ma], stride);
  const covariance = stationaryCovariance(phi, theta);
  const state = new Float64Array(stride);
  const gain = new Float64Array(stride);
  let squares = 0;
  let determinant = 1;
  let settled = false;

  for (let t = 1; t < values.length; t++) {
    const change = values[t]! - values[t - 1]!;
    const error = change - state[0]!;
    const spread = covariance[0]!;
    squares += (error * error) / spread;
    if (residuals) residuals[t] = error;
    if (!settled) {
      // Once the past pins the state down, the gain stops changing.
      settled = spread < 1 + 1e-10;
      determinant *= spread;
      for (let i = 0; i < size; i++) gain[i] = covariance[i + 1]! / spread;
      for (let i = 0; i < size; i++) {
        for (let j = 0; j < size; j++) {
          covariance[i * stride + j] =
            covariance[(i + 1) * stride + j + 1]! -
            gain[i]! * gain[j]! * spread +
            theta[i]! * theta[j]!;
        }
      }
    }
    for (let i = 0; i < size; i++) state[i] = phi[i]! * change + state[i + 1]! + gain[i]! * error;
  }

  const count = values.length - 1;
  const variance = squares / count;
  const deviance = count * (Math.log(2 * Math.PI * variance) + 1) + Math.log(determinant);
  return { deviance, variance, state };
}

/** Runs a state forwards with no further shocks, adding each change to `level`. */
export function project(
  ar: readonly number[],
  from: ArrayLike<number>,
  level: number,
  horizon: number,
): Float64Array {
  const state = padded(from, Math.max(from.length, ar.length) + 1);
  const path = new Float64Array(horizon);
  for (let step = 0; step < horizon; step++) {
    const change = state[0]!;
    path[step] = level += change;
    for (let i = 0; i < state.length - 1; i++) state[i] = (ar[i] ?? 0) * change + state[i + 1]!;
  }
  return path;
}

function padded(values: ArrayLike<number>, length: number): Float64Array {
  const result = new Float64Array(length);
  result.set(values);
  return result;
}

/** Solves `P = T·P·Tᵀ + θ·θᵀ` by doubling, where T has φ as its first column and shifts the rest. */
function stationaryCovariance(phi: Float64Array, theta: Float64Array): Float64Array {
  const n = phi.length;
  const covariance = new Float64Array(n * n);
  let power = new Array<number>(n * n).fill(0);
  let squared = power.slice();
  const half = power.slice();
  for (let i = 0; i < n; i++) {
    power[i * n] = phi[i]!;
    if (i + 1 < n) power[i * n + i + 1] = 1;
    for (let j = 0; j < n; j++) covariance[i * n + j] = theta[i]! * theta[j]!;
  }
  for (let largest = 1, round = 0; largest > 1e-8 && round < 40; round++) {
    largest = 0;
    for (let i = 0; i < n; i++) {
      for (let j = 0; j < n; j++) {
        let product = 0;
        let square = 0;
        for (let k = 0; k < n; k++) {
          product += power[i * n + k]! * covariance[k * n + j]!;
          square += power[i * n + k]! * power[k * n + j]!;
        }
        half[i * n + j] = product;
        squared[i * n + j] = square;
        largest = Math.max(largest, Math.abs(square));
      }
    }
    for (let i = 0; i < n; i++) {
      for (let j = 0; j < n; j++) {
        for (let k = 0; k < n; k++) covariance[i * n + j]! += half[i * n + k]! * power[j * n + k]!;
      }
    }
    [power, squared] = [squared, power];
  }
  return covariance;
}
