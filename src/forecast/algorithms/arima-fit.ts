import { filter, type Coefficients } from './arima-filter.js';
import { minimise } from './nelder-mead.js';

export interface Order {
  readonly p: number;
  readonly q: number;
}

export const RANDOM_WALK: Coefficients = { ar: [], ma: [] };

const BIC_ORDERS = [0, 1, 2].flatMap((p) => [0, 1, 2].map((q) => ({ p, q })));
/** The likelihood often has two peaks, so the search starts from the best of a coarse grid. */
const GRID = [-1.2, -0.5, 0, 0.5, 1.2];

/** Exact maximum likelihood, over stationary and invertible models. */
export function fitArima(values: Float64Array, { p, q }: Order): Coefficients {
  // A flat window has no likelihood to maximise.
  if (p + q === 0 || values.every((value) => value === values[0])) return RANDOM_WALK;

  const coefficientsAt = (point: readonly number[]): Coefficients => ({
    ar: stablePolynomial(point.slice(0, p)),
    ma: stablePolynomial(point.slice(p)).map((value) => -value),
  });
  const costOf = (point: readonly number[]): number => {
    const { deviance } = filter(coefficientsAt(point), values);
    return Number.isFinite(deviance) ? deviance : Number.MAX_VALUE;
  };

  const starts = GRID.flatMap((ar) => GRID.map((ma) => [...leading(ar, p), ...leading(ma, q)]));
  const costs = starts.map(costOf);
  const start = starts[costs.indexOf(Math.min(...costs))]!;
  return coefficientsAt(minimise(costOf, start, 1e-3).point);
}

/** The order, with p and q up to 2, that has the lowest Bayesian information criterion. */
export function orderByBic(values: Float64Array): Order {
  const scores = BIC_ORDERS.map(
    (order) =>
      filter(fitArima(values, order), values).deviance +
      (order.p + order.q + 1) * Math.log(values.length - 1),
  );
  return BIC_ORDERS[Math.max(0, scores.indexOf(Math.min(...scores)))]!;
}

function leading(first: number, length: number): number[] {
  return Array.from({ length }, (_, i) => (i === 0 ? first : 0));
}

/**
 * Maps any numbers to a polynomial with its roots outside the unit circle, by way of partial
 * autocorrelations. A sine reaches the boundary, where over-differenced series have their peak.
 */
function stablePolynomial(free: readonly number[]): number[] {
  return free.reduce<number[]>((previous, value) => {
    const partial = 0.9999 * Math.sin(value);
    return [...previous.map((own, i) => own - partial * previous.at(-1 - i)!), partial];
  }, []);
}
