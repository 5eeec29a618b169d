import uPlot from 'uplot';
import { FORECAST_STEPS } from '../../../src/health/module.js';
import type { LoadPoint } from '../dashboard-routes.js';
import { el } from './dom.js';
import { CHART_SECONDS, GAP_MS } from './recent.js';

const HEIGHT = 44;

/** A minute of residual load, with the forecast ahead of it. It is drawn only while on screen. */
export class LoadChart {
  readonly element = el('div', { class: 'chart', role: 'img' });
  private data: uPlot.AlignedData = [[], [], []];
  private plot: uPlot | undefined;
  private width = 0;
  private isOnScreen = false;

  private readonly observers = [
    new IntersectionObserver(
      (entries) => {
        this.isOnScreen = entries.at(-1)?.isIntersecting ?? false;
        this.draw();
      },
      { rootMargin: '200px' },
    ),
    new ResizeObserver((entries) => {
      this.width = Math.floor(entries.at(-1)?.contentRect.width ?? 0);
      this.draw();
    }),
  ];

  constructor() {
    for (const observer of this.observers) observer.observe(this.element);
  }

  update(now: number, past: readonly LoadPoint[], forecast: readonly number[]): void {
    const points = past.flatMap(([at, residual], index): [number, number | null][] => {
      const seconds = (at - now) / 1000;
      const endsRun = (past[index + 1]?.[0] ?? at) - at > GAP_MS;
      return endsRun
        ? [
            [seconds, residual],
            [seconds + 1, null],
          ]
        : [[seconds, residual]];
    });
    // The forecast starts from the last sample, so that the two lines meet.
    const joint = points.map(([, residual], index) =>
      index === points.length - 1 ? residual : null,
    );
    this.data = [
      [...points.map(([seconds]) => seconds), ...forecast.map((_, step) => step + 1)],
      [...points.map(([, residual]) => residual), ...forecast.map(() => null)],
      [...joint, ...forecast],
    ];
    this.draw();
  }

  dispose(): void {
    for (const observer of this.observers) observer.disconnect();
    this.plot?.destroy();
  }

  private draw(): void {
    const { width, data } = this;
    if (!this.isOnScreen || width === 0) return;
    this.plot ??= new uPlot(this.options(), data, this.element);
    if (this.plot.width !== width) this.plot.setSize({ width, height: HEIGHT });
    this.plot.setData(data);
  }

  private options(): uPlot.Options {
    // A canvas cannot read CSS variables, so the stylesheet puts the theme's colours in these two.
    const style = getComputedStyle(this.element);
    const line = (colour: () => string): uPlot.Series => ({
      stroke: colour,
      fill: () => `color-mix(in srgb, ${colour()} 14%, transparent)`,
      width: 1.75,
      points: { show: false },
    });
    return {
      width: this.width,
      height: HEIGHT,
      padding: [2, 0, 0, 0],
      pxAlign: false,
      legend: { show: false },
      cursor: { show: false },
      axes: [{ show: false }, { show: false }],
      scales: { x: { time: false, range: [-CHART_SECONDS, FORECAST_STEPS] }, y: { range: [0, 1] } },
      series: [{}, line(() => style.color), { ...line(() => style.outlineColor), dash: [4, 3] }],
    };
  }
}
