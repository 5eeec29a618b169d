// The hours-ahead outlook against two naive ones, over the last fifth of five-minute series.
// Usage: node dist/bench/plan/outlook.js FIVE_MINUTE.csv...
import { readDatasets } from '../../src/forecast/input/datasets.js';
import { outlook } from '../../src/plan/outlook.js';
import { DAY, HOUR } from '../../src/plan/slots.js';

const errors = { outlook: 0, lastHour: 0, yesterday: 0 };

for (const file of process.argv.slice(2)) {
  for (const { series } of await readDatasets(file, { target: 'residual' })) {
    const { target, times } = series;
    const rollups = Array.from(target, (residual, i) => ({ at: times[i] ?? NaN, residual }));
    const hourFrom = (start: number): number =>
      target.subarray(start, start + HOUR).reduce((sum, value) => sum + value) / HOUR;
    const first = Math.max(DAY, Math.floor(0.8 * target.length));

    for (let now = first; now + 6 * HOUR <= target.length; now += 3) {
      outlook(rollups.slice(0, now), times[now] ?? NaN)?.forEach((expected, hour) => {
        const actual = hourFrom(now + hour * HOUR);
        errors.outlook += Math.abs(expected - actual);
        errors.lastHour += Math.abs(hourFrom(now - HOUR) - actual);
        errors.yesterday += Math.abs(hourFrom(now + hour * HOUR - DAY) - actual);
      });
    }
  }
}

console.log(`MAE ÷ that of the last hour: ${(errors.outlook / errors.lastHour).toFixed(2)}`);
console.log(`MAE ÷ that of the day before: ${(errors.outlook / errors.yesterday).toFixed(2)}`);
