import type { JSX } from 'preact';
import { formatDuration } from '../../../../src/duration.js';
import type { Condition } from '../../verdict/conditions.js';
import { describeCondition } from '../../verdict/verdict.js';
import { moment } from '../format.js';
import { Card, Empty } from './basics.js';

interface Props {
  readonly conditions: readonly Condition[];
  /** The balancer's own troubles. */
  readonly warnings?: readonly string[];
  readonly now: number;
}

/** Its height is fixed, so that the controls under it stay put. */
export function Conditions({ conditions, warnings = [], now }: Props): JSX.Element {
  const count = conditions.length + warnings.length;
  const open = count - conditions.filter(({ clearing }) => clearing).length;
  return (
    <Card title="Conditions" note={open > 0 && `${open} open`} class="conditions">
      {count === 0 ? (
        <Empty>Nothing needs attention.</Empty>
      ) : (
        <ul tabIndex={0}>
          {warnings.map((warning) => (
            <li data-tone="warn">
              <span>{warning}</span>
              <small>balancer</small>
            </li>
          ))}
          {conditions.map((condition) => (
            <li data-tone={condition.clearing ? 'idle' : condition.severity}>
              <span>{describeCondition(condition)}</span>
              <small title={`Since ${moment(condition.since, now)}`}>
                {formatDuration(Math.max(1000, now - condition.since))}
              </small>
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}
