import type { ComponentChildren, JSX } from 'preact';
import type { Tone } from '../../verdict/verdict.js';
import { finePercent } from '../format.js';
import { hrefOf } from '../hooks/use-route.js';

interface Parent {
  readonly children?: ComponentChildren;
}

interface CardProps extends Parent {
  readonly title: string;
  readonly note?: ComponentChildren;
  readonly controls?: ComponentChildren;
  readonly class?: string;
}

export function Card({
  title,
  note,
  controls,
  children,
  class: kind = '',
}: CardProps): JSX.Element {
  return (
    <section class={`card ${kind}`} aria-label={title}>
      <header class="card-head">
        <h2>{title}</h2>
        <small class="line">{note}</small>
        {controls && <div class="controls">{controls}</div>}
      </header>
      {children}
    </section>
  );
}

export function Badge({ tone, children }: Parent & { tone: Tone }): JSX.Element {
  return (
    <span class="badge" data-tone={tone}>
      {children}
    </span>
  );
}

export function Bar({ fill, class: kind = '' }: { fill: number; class?: string }): JSX.Element {
  const style = { '--fill': Math.min(1, fill || 0).toFixed(3) };
  return <span class={`bar ${kind}`} style={style} aria-hidden="true" />;
}

export function Empty({ children }: Parent): JSX.Element {
  return <p class="empty">{children}</p>;
}

interface FigureProps {
  readonly title: string;
  readonly value: string;
  readonly note: string;
  readonly tone?: Tone;
}

export function Figure({ title, value, note, tone }: FigureProps): JSX.Element {
  return (
    <div data-tone={tone}>
      <dt class="line" title={title}>
        {title}
      </dt>
      <dd>
        <b class="line">{value}</b>
        <small class="line" title={note}>
          {note}
        </small>
      </dd>
    </div>
  );
}

export function FailedFigure({ ratio }: { ratio: number | null }): JSX.Element {
  const tone = ratio ? 'bad' : undefined;
  return <Figure title="Failed" value={finePercent(ratio)} note="in the last 10 s" tone={tone} />;
}

export function NodeLink({ name }: { name: string }): JSX.Element {
  return (
    <a href={hrefOf({ page: 'node', node: name })} title={name}>
      {name}
    </a>
  );
}

interface ChoiceProps<Value extends string> {
  readonly label: string;
  readonly options: Record<Value, string>;
  readonly value: Value;
  readonly onChoose: (value: Value) => void;
}

export function Choice<Value extends string>(props: ChoiceProps<Value>): JSX.Element {
  const { label, options, value, onChoose } = props;
  return (
    <div class="choice" role="group" aria-label={label}>
      {(Object.keys(options) as Value[]).map((option) => (
        <button key={option} aria-pressed={option === value} onClick={() => onChoose(option)}>
          {options[option]}
        </button>
      ))}
    </div>
  );
}

interface TableProps {
  readonly titles: readonly string[];
  readonly rows: readonly (readonly ComponentChildren[])[];
  /** Shown when there are no rows. */
  readonly empty: string;
}

export function Table({ titles, rows, empty }: TableProps): JSX.Element {
  if (rows.length === 0) return <Empty>{empty}</Empty>;
  return (
    <div class="scroll" tabIndex={0}>
      <table class="plain">
        <thead>
          <tr>
            {titles.map((title) => (
              <th scope="col">{title}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((cells) => (
            <tr>
              {cells.map((cell) => (
                <td>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
