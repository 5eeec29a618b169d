import { describe, expect, it } from 'vitest';
import { ErrorRate } from '../../balancer/admin/traffic/error-rate.js';
import { Conditions, type Symptom } from '../../balancer/admin/verdict/conditions.js';
import { failedShare } from '../../balancer/admin/verdict/failures.js';
import { ManualClock } from '../support/manual-clock.js';

const symptom = (kind: string, more: Partial<Symptom> = {}): Symptom => ({
  topic: 'probes',
  kind,
  severity: 'bad',
  reason: kind,
  node: 'a',
  ...more,
});

function watch() {
  const clock = new ManualClock();
  const conditions = new Conditions(clock);
  const told: string[] = [];
  const see = (seconds: number, ...symptoms: Symptom[]) => {
    for (let tick = 0; tick < 4 * seconds; tick++) {
      for (const change of conditions.update(symptoms)) {
        told.push(change.type === 'began' ? change.symptom.kind : `over after ${change.lastedMs}`);
      }
      clock.advance(250);
    }
  };
  return { clock, conditions, told, see };
}

describe('a condition', () => {
  it('begins once its symptom has lasted, and dates from when that was first seen', () => {
    const { clock, conditions, told, see } = watch();
    const busy = symptom('busy', { afterMs: 8000 });
    for (let job = 0; job < 10; job++) {
      see(6, busy);
      see(1);
    }
    expect([conditions.list(), told]).toEqual([[], []]);
    const since = clock.wall();
    see(9, busy);
    expect(conditions.list()).toMatchObject([{ kind: 'busy', since, clearing: false }]);
    see(1);
    expect(conditions.list()).toMatchObject([{ clearing: true }]);
    see(3);
    expect([conditions.list(), told]).toEqual([[], ['busy', 'over after 9000']]);
  });

  it('goes through its stages with one end, and names each once', () => {
    const { told, see } = watch();
    for (const kind of ['down', 'booting', 'down', 'booting', 'behind']) see(2, symptom(kind));
    see(4);
    expect(told).toEqual(['down', 'booting', 'behind', 'over after 10000']);
  });

  it.each([1, 5, 20, 60])('makes few entries when it comes and goes every %i s', (gap) => {
    const { told, see } = watch();
    for (let round = 0; round < 50; round++) {
      see(1, symptom('down'));
      see(gap);
    }
    expect(told.length).toBeLessThanOrEqual(7);
    see(91);
    expect(told.at(-1)).toMatch(/^over/);
  });

  it('ends promptly again once the node has long been well', () => {
    const { conditions, see } = watch();
    for (const gap of [5, 15, 400, 4]) {
      see(1, symptom('down'));
      see(gap);
    }
    expect(conditions.list()).toEqual([]);
  });
});

describe('an error rate', () => {
  function rateAfter(...spells: [seconds: number, each: number, fails: boolean][]) {
    const rate = new ErrorRate();
    let now = 0;
    for (const [seconds, each, fails] of spells) {
      for (let second = 0; second < seconds; second++) {
        for (let request = 0; request < each; request++) rate.add(fails);
        rate.roll((now += 1000));
      }
    }
    return failedShare(rate);
  }

  it('sees an unbroken run of failures at once, however much went well before', () => {
    expect(rateAfter([60, 1000, false], [1, 5, true])).toBe(1);
    expect(rateAfter([60, 1000, false], [1, 2, true])).toBe(0);
  });

  it('is cleared by successes, and not by a minute of silence', () => {
    expect(rateAfter([1, 8, true], [60, 0, false])).toBe(1);
    expect(rateAfter([1, 8, true], [11, 5, false])).toBe(0);
  });

  it('adds up failures that come far apart', () => {
    const slowly = Array.from({ length: 3 }, () => [
      [1, 1, true],
      [30, 0, false],
    ]).flat();
    expect(rateAfter(...(slowly as Parameters<typeof rateAfter>))).toBe(1);
  });
});
