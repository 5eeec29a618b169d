import type { JSX } from 'preact';
import type { PlannedHour, PoolPlan } from '../../../../src/plan/capacity-plan.js';
import { summarisePlan } from '../../../../src/plan/summary.js';
import type { Tone } from '../../verdict/verdict.js';
import { amount } from '../format.js';
import { Card } from './basics.js';

const dayAndTime = new Intl.DateTimeFormat(undefined, {
  weekday: 'short',
  hour: '2-digit',
  minute: '2-digit',
  hourCycle: 'h23',
});
const hourAndMinute = new Intl.DateTimeFormat(undefined, {
  hour: '2-digit',
  minute: '2-digit',
  hourCycle: 'h23',
});

export function Plan({
  plan,
  error,
}: {
  plan: PoolPlan | undefined;
  error: string | undefined;
}): JSX.Element {
  return (
    <Card title="Capacity plan" note={error ?? 'The next 24 hours'}>
      {plan && (
        <>
          <p class="part">{[...summarisePlan(plan, (at) => dayAndTime.format(at))].join(' ')}</p>
          {plan.hours.length > 0 && <Hours plan={plan} />}
        </>
      )}
    </Card>
  );
}

function toneOf({ high, capacity, survivesLoss }: PlannedHour): Tone {
  if (capacity === null) return 'idle';
  return high > capacity ? 'bad' : survivesLoss ? 'good' : 'warn';
}

/** The least of 1, 2, 4, 6, 8 or 10 times a power of ten that holds `value`, so that halves are round too. */
function roundUp(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(value || 1));
  return unit * ([1, 2, 4, 6, 8].find((step) => step * unit >= value) ?? 10);
}

function Hours({ plan: { hours, quietest } }: { plan: PoolPlan }): JSX.Element {
  const top = roundUp(Math.max(...hours.flatMap(({ high, capacity }) => [high, capacity ?? 0])));
  const heightOf = (rate: number): { height: string } => ({ height: `${(100 * rate) / top}%` });
  return (
    <>
      <div class="scroll">
        <div class="plan">
          <div class="axis">
            <small>Requests/s</small>
            <div class="plot">
              {[top, top / 2, 0].map((rate) => (
                <small>{amount(rate)}</small>
              ))}
            </div>
            <small>From</small>
            <small>Nodes needed</small>
          </div>
          {hours.map((hour) => {
            const { from, expected, high, capacity, nodesNeeded } = hour;
            const isQuietest = quietest !== null && from >= quietest.from && from < quietest.to;
            const title = `${dayAndTime.format(from)}: ${amount(expected)} a second expected, ${amount(high)} at the most, capacity ${amount(capacity)}`;
            return (
              <div
                class={isQuietest ? 'quietest' : undefined}
                data-tone={toneOf(hour)}
                title={title}
              >
                <small>{isQuietest && 'quietest'}</small>
                <div class="plot">
                  <i class="high" style={heightOf(high)} />
                  <i class="expected" style={heightOf(expected)} />
                  {capacity !== null && <i class="capacity" style={heightOf(capacity)} />}
                </div>
                <small>{hourAndMinute.format(from)}</small>
                <b>{nodesNeeded ?? '–'}</b>
              </div>
            );
          })}
        </div>
      </div>
      <footer class="key">
        <span class="solid">Expected demand</span>
        <span class="block">High demand, which nodes are counted for</span>
        <span class="capacity">Capacity in service</span>
        <span class="block" data-tone="warn">
          Cannot lose a node
        </span>
        <span class="block" data-tone="bad">
          Short of nodes
        </span>
      </footer>
    </>
  );
}
