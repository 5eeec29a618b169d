import { describe, expect, it } from 'vitest';
import { filter, project } from '../../src/forecast/algorithms/arima-filter.js';
import { fitArima, orderByBic } from '../../src/forecast/algorithms/arima-fit.js';
import { OutlierFactor } from '../../src/forecast/algorithms/outlier-factor.js';
import reference from '../fixtures/forecast/reference.json';

const near = (values: number[], digits: number) => values.map((v) => expect.closeTo(v, digits));

describe.each(reference.arima)('ARIMA against statsmodels: $name', (expected) => {
  const values = Float64Array.from(expected.values);

  it('gives the same likelihood and forecast from the same coefficients', () => {
    const { deviance, state } = filter(expected, values);
    expect(-deviance / 2).toBeCloseTo(expected.logLikelihood, 3);
    expect([...project(expected.ar, state, values.at(-1), 10)]).toEqual(near(expected.forecast, 5));
  });

  it.each([1, 0.001])('fits the same model at scale %d', (scale) => {
    const scaled = values.map((value) => value * scale);
    const fitted = fitArima(scaled, expected.order);
    expect(fitted).toEqual({ ar: near(expected.ar, 2), ma: near(expected.ma, 2) });
    const forecast = project(fitted.ar, filter(fitted, scaled).state, scaled.at(-1), 10);
    expect([...forecast].map((value) => value / scale)).toEqual(near(expected.forecast, 1.5));
  });

  it('picks the same order by BIC, or one with a peak that statsmodels missed', () => {
    const order = orderByBic(values);
    const { deviance } = filter(fitArima(values, order), values);
    const gain = expected.bic - deviance - (order.p + order.q + 1) * Math.log(values.length - 1);
    expect(gain).toBeGreaterThan(-0.05);
    if (gain < 1) expect(order).toEqual(expected.bicOrder);
  });
});

describe('the local outlier factor', () => {
  it.each(reference.lof)('agrees with scikit-learn: $name', (expected) => {
    const lof = new OutlierFactor(expected.values, expected.neighbours);
    expect(expected.queries.map((query) => lof.of(query))).toEqual(near(expected.factors, 3));
  });

  it('stays meaningful over runs of equal values', () => {
    const idle = Array.from({ length: 300 }, (_, i) => (i % 50 === 0 ? 0.98 : 0.99));
    expect(new OutlierFactor(idle, 10).of(0.989)).toBeCloseTo(1);
    expect(new OutlierFactor(idle, 10).of(0.5)).toBeGreaterThan(10);
    expect(new OutlierFactor([0.5, 0.5, 0.5], 10).of(0.5)).toBe(1);
  });
});
