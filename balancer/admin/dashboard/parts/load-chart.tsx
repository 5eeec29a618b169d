import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import uPlot from 'uplot';
import type { Stall } from '../../../../src/health/module.js';
import type { LoadHistory } from '../../history-routes.js';
import { moment, percent } from '../format.js';

const HEIGHT = 280;
const LINES = { cpu: 'CPU', memory: 'Memory', residual: 'Residual load', forecast: 'Forecast' };
/** A line breaks where this many steps are missing. */
const GAP_STEPS = 5;

interface Props {
  readonly history: LoadHistory | undefined;
  readonly forecast: readonly number[];
  readonly stalls: readonly Stall[];
  readonly now: number;
  /** Unix milliseconds at the right edge. */
  readonly until: number;
}

type Row = readonly [at: number, ...values: (number | null)[]];

function rowsOf({ history, forecast, now }: Props): Row[] {
  const { points = [], stepMs = 0 } = history ?? {};
  const past = points.flatMap((point, index): Row[] => {
    const [at, , , residual] = point;
    const next = points[index + 1];
    // The forecast starts from the last sample, so that the two lines meet.
    if (!next) return [[...point, forecast.length > 0 ? residual : null]];
    return next[0] - at > GAP_STEPS * stepMs ? [point, [at + stepMs]] : [point];
  });
  const start = Math.max(now, points.at(-1)?.[0] ?? 0);
  return [
    ...past,
    ...forecast.map((value, step): Row => [start + 1000 * (step + 1), null, null, null, value]),
  ];
}

/** A short history is given the whole width. */
function startOf({ history, now }: Props): number {
  const from = history?.from ?? now - 60_000;
  return Math.min(history?.points[0]?.[0] ?? from, now - (now - from) / 5);
}

/** One node's load on labelled axes, with foreseen stalls shaded. */
export function LoadChart(props: Props): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const latest = useRef(props);
  latest.current = props;
  const [pointed, setPointed] = useState<number | null>(null);

  useLayoutEffect(() => {
    const element = frame.current as HTMLDivElement;
    const chart = new uPlot(
      optionsFor(element, () => latest.current, setPointed),
      [[], [], [], [], []],
      element,
    );
    plot.current = chart;
    const resizing = new ResizeObserver(() =>
      chart.setSize({ width: element.clientWidth, height: HEIGHT }),
    );
    resizing.observe(element);
    return () => {
      resizing.disconnect();
      chart.destroy();
    };
  }, []);
  const rows = rowsOf(props);
  useLayoutEffect(() => {
    const columns = [0, 1, 2, 3, 4].map((column) => rows.map((row) => row[column] ?? null));
    plot.current?.setData(columns as uPlot.AlignedData);
  }, [props.history, props.now]);

  const row = pointed === null ? undefined : rows[pointed];
  return (
    <figure class="chart">
      <div
        ref={frame}
        class="frame"
        role="img"
        aria-label="CPU, memory and residual load over time"
      />
      <figcaption class="key">
        {Object.entries(LINES).map(([line, title], index) => (
          <span class={line === 'forecast' ? 'forecast dashed' : line}>
            {title} <b>{row && percent(row[index + 1])}</b>
          </span>
        ))}
        <span class="stall block">Foreseen stall</span>
        <time>{row && moment(row[0], props.now)}</time>
      </figcaption>
    </figure>
  );
}

function optionsFor(
  frame: HTMLElement,
  latest: () => Props,
  onPoint: (index: number | null) => void,
): uPlot.Options {
  // A canvas cannot read the stylesheet, so each colour is taken from its mark in the key.
  const colourOf = (line: string): string => {
    const entry = frame.nextElementSibling?.querySelector(`.${line}`);
    return entry ? getComputedStyle(entry, '::before').color : 'gray';
  };
  const text = (): string => getComputedStyle(frame).color;
  const faint = (colour: string): string => `color-mix(in srgb, ${colour} 16%, transparent)`;
  const grid = { stroke: () => faint(text()), width: 1 };
  const font = '12px system-ui, sans-serif';
  const axis = { stroke: text, grid, ticks: grid, font, labelFont: font, labelSize: 18 };
  const shadeStalls = (chart: uPlot): void => {
    const { left, top, width, height } = chart.bbox;
    const xOf = (at: number): number => Math.min(left + width, chart.valToPos(at, 'x', true));
    chart.ctx.fillStyle = `color-mix(in srgb, ${colourOf('stall')} 30%, transparent)`;
    for (const { from, to } of latest().stalls)
      chart.ctx.fillRect(xOf(from), top, xOf(to) - xOf(from), height);
  };
  return {
    width: frame.clientWidth,
    height: HEIGHT,
    ms: 1,
    pxAlign: false,
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    scales: {
      x: { range: () => [startOf(latest()), latest().until] },
      y: { range: [0, 1] },
    },
    axes: [
      {
        ...axis,
        label: 'Local time',
        size: 30,
        space: 70,
        values: (_, times) => times.map((at) => tickOf(at, times)),
      },
      { ...axis, label: 'Share of the host', size: 48, values: (_, shares) => shares.map(percent) },
    ],
    series: [
      {},
      ...Object.keys(LINES).map((line) => ({
        stroke: () => colourOf(line),
        fill: line === 'residual' ? () => faint(colourOf(line)) : undefined,
        dash: line === 'forecast' ? [5, 4] : undefined,
        width: line === 'cpu' || line === 'memory' ? 1.25 : 2,
        points: { show: false },
      })),
    ],
    hooks: { drawAxes: [shadeStalls], setCursor: [({ cursor }) => onPoint(cursor.idx ?? null)] },
  };
}

function tickOf(at: number, [first = 0, second = 0]: readonly number[]): string {
  const step = second - first;
  const day = { month: 'short', day: 'numeric' } as const;
  const time = {
    hour: '2-digit',
    minute: '2-digit',
    second: step < 60_000 ? '2-digit' : undefined,
    hourCycle: 'h23',
  } as const;
  const isMidnight = step >= 3_600_000 && new Date(at).getHours() === 0;
  return new Date(at).toLocaleString(undefined, isMidnight ? day : time);
}
