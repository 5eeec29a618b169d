import type { JSX } from 'preact';
import { FORECAST_STEPS } from '../../../../src/health/module.js';
import { LOW_RESIDUAL } from '../../../../src/residual-load.js';
import type { RecentLoad } from '../../history-routes.js';
import { GAP_MS, LOAD_SHOWN_MS } from '../hooks/use-live.js';

const PAST = LOAD_SHOWN_MS / 1000;

interface Props {
  readonly past: RecentLoad[string];
  readonly forecast: readonly number[];
  readonly now: number;
}

/** A minute of residual load and its forecast. Across is seconds from now, and down is percent in use. */
export function Sparkline({ past, forecast, now }: Props): JSX.Element {
  const xOf = (at: number): string => ((at - now) / 1000).toFixed(1);
  const yOf = (residual: number): number => Math.round(100 * (1 - residual));
  const runs: RecentLoad[string][number][][] = [];
  past.forEach((point, index) => {
    if (point[0] - (past[index - 1]?.[0] ?? -Infinity) > GAP_MS) runs.push([]);
    runs.at(-1)?.push(point);
  });
  const lines = runs.map(
    (run) => `M${run.map(([at, value]) => `${xOf(at)} ${yOf(value)}`).join('L')}`,
  );
  const areas = lines.map((line, index) => `${line}V100H${xOf(runs[index]?.[0]?.[0] ?? now)}Z`);
  const last = past.at(-1);
  const ahead = forecast.map((value, step) => `L${step + 1} ${yOf(value)}`).join('');
  return (
    <div class="sparkline">
      <span class="scale" aria-hidden="true">
        <i>100</i>
        <i>0</i>
      </span>
      <svg
        viewBox={`${-PAST} -3 ${PAST + FORECAST_STEPS} 103`}
        preserveAspectRatio="none"
        aria-hidden="true"
      >
        <rect class="ahead" x="0" y="-3" width={FORECAST_STEPS} height="103" />
        <path class="low" d={`M${-PAST} ${yOf(LOW_RESIDUAL)}H${FORECAST_STEPS}`} />
        <path class="area" d={areas.join('')} />
        <path class="past" d={lines.join('')} />
        {last && ahead && <path class="future" d={`M${xOf(last[0])} ${yOf(last[1])}${ahead}`} />}
      </svg>
    </div>
  );
}

export function ResidualExplained(): JSX.Element {
  return (
    <>
      <b>Residual load</b> is what is left of a host: a weighted mean of its idle CPU and free
      memory. At 100% it is idle, and under {100 * LOW_RESIDUAL}% queues grow.
    </>
  );
}
