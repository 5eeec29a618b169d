import type { JSX } from 'preact';
import type { HealthStatus } from '../../../health/health-service.js';
import { percent, spaced, whole } from '../format.js';
import { Badge, Bar, Card, Empty } from './basics.js';

const MODULE_TONES = { running: 'good', starting: 'idle', 'set-aside': 'bad' } as const;

export function Accuracy({ health: { accuracy, modules } }: { health: HealthStatus }): JSX.Element {
  return (
    <Card title="Forecast accuracy" note="Mean error, in points of residual load">
      {accuracy.length === 0 && (
        <Empty>No forecast has been scored yet. Forecasts need agents.</Empty>
      )}
      {accuracy.map(({ model, mae, lastValueMae, scored, steps }) => (
        <div class="part">
          <ErrorBars model={model} mae={mae} lastValueMae={lastValueMae} />
          <small>
            Over {whole(scored)} values, up to {steps} s ahead
          </small>
        </div>
      ))}
      {modules.length > 0 && (
        <ul class="part" aria-label="Health modules">
          {modules.map(({ name, state, reason }) => (
            <li>
              <Badge tone={MODULE_TONES[state]}>{spaced(state)}</Badge> {name}{' '}
              <small>{reason}</small>
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}

export function ErrorBars(props: {
  model: string;
  mae: number;
  lastValueMae: number;
}): JSX.Element {
  const { model, mae, lastValueMae } = props;
  const line = (name: string, error: number, kind: string): JSX.Element => (
    <div class="meter">
      <span>{name}</span>
      <Bar fill={error / Math.max(mae, lastValueMae)} class={kind} />
      <span>{(100 * error).toFixed(1)}</span>
    </div>
  );
  return (
    <>
      <p>
        <b>{model}</b> errs {comparison(mae, lastValueMae)} repeating the last value
      </p>
      {line('This model', mae, 'forecast')}
      {line('Last value', lastValueMae, 'baseline')}
    </>
  );
}

function comparison(mae: number, baseline: number): string {
  const change = (mae - baseline) / baseline;
  if (!(Math.abs(change) >= 0.005)) return 'as much as';
  const size = Number.isFinite(change) ? `${percent(Math.abs(change))} ` : '';
  return `${size}${change < 0 ? 'less' : 'more'} than`;
}
