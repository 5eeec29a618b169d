import { LOW_RESIDUAL } from '../../../src/residual-load.js';
import type { NodeStatus } from '../status.js';
import { nodeCondition, STATE_TONES } from './condition.js';
import { bar, el, setChildren, setText, type View } from './dom.js';
import { setDrained } from './drain.js';
import { finePercent, latency, percent, whole } from './format.js';
import { LoadChart } from './load-chart.js';
import type { Recent } from './recent.js';

export const COLUMNS = {
  node: 'Node',
  state: 'State',
  heights: 'Height and lag',
  traffic: 'Traffic share',
  latency: 'Latency',
  load: 'Residual load, 1 min and forecast',
  outlook: 'Next hours',
  action: 'Action',
};

const cell = (column: keyof typeof COLUMNS, ...children: Node[]): HTMLElement =>
  el('td', { class: column, 'data-label': COLUMNS[column] }, ...children);
const small = (text: string): HTMLElement => el('small', {}, text);

export class NodeRow implements View {
  readonly element: HTMLElement;
  private readonly chart = new LoadChart();
  private readonly reading = el('div', { class: 'reading' });
  private readonly button = el('button');
  private readonly cells = {
    node: el('th', { class: 'node', scope: 'row' }),
    state: cell('state'),
    heights: cell('heights'),
    traffic: cell('traffic'),
    latency: cell('latency'),
    load: cell('load', el('div', {}, this.chart.element, this.reading)),
    outlook: cell('outlook'),
    action: cell('action', this.button),
  };

  constructor(name: string) {
    this.element = el('tr', { 'data-node': name }, ...Object.values(this.cells));
    this.button.onclick = () => void setDrained(name, this.button.value === 'Drain');
  }

  /** `share` is its part of the pool's recent requests. */
  update(node: NodeStatus, share: number, recent: Recent): void {
    const { cells, button, chart } = this;
    const { tone, label, reasons } = nodeCondition(node);
    const about = [node.url.replace(/^https?:\/\//, ''), node.backup && 'backup'];
    this.element.dataset.tone = tone;
    setChildren(cells.node, [
      el('strong', {}, node.name),
      el(
        'small',
        { title: `Version ${node.version ?? 'unknown'}` },
        about.filter(Boolean).join(' · '),
      ),
    ]);
    const penalty =
      node.penalty > 0 ? [`Detectors take ${percent(node.penalty)} of its traffic.`] : [];
    setChildren(cells.state, [
      el('span', { class: 'badge' }, label),
      ...[...reasons, ...penalty, ...node.notes].map(small),
    ]);
    setChildren(cells.heights, heights(node));
    setChildren(cells.traffic, [el('span', {}, finePercent(share)), bar(share || 0)]);
    setChildren(cells.latency, [
      el('span', {}, latency(node.latencyMs)),
      small(`${node.inFlight} in flight`),
    ]);
    setChildren(cells.outlook, [outlook(node)]);

    const [now, next] = [percent(node.residual), percent(node.forecast.at(-1))];
    const hasAgent = node.residual !== null;
    const summary = `Residual load is ${now}, and ${node.forecaster ?? 'the last value'} gives ${next} in 10 s`;
    chart.element.title = hasAgent ? summary : 'No agent is reporting';
    chart.update(recent.latest.at, recent.loadOf(node.name), node.forecast);
    setChildren(
      this.reading,
      hasAgent
        ? [el('span', {}, now), el('small', { class: 'forecast' }, `→ ${next}`)]
        : [small('no agent')],
    );

    button.value = node.drained ? 'Undrain' : 'Drain';
    button.ariaLabel = `${button.value} ${node.name}`;
    setText(button, button.value);
  }

  dispose(): void {
    this.chart.dispose();
  }
}

function heights({ ledgers }: NodeStatus): HTMLElement[] {
  return Object.entries(ledgers).map(([name, { height, lag, state }]) =>
    el(
      'div',
      { 'data-tone': STATE_TONES[state] },
      el('small', { title: name }, name),
      el('span', {}, whole(height)),
      el('b', {}, lag ? `−${whole(lag)}` : ''),
    ),
  );
}

function outlook({ outlook: hours }: NodeStatus): HTMLElement {
  if (hours.length === 0) return el('small', { title: 'There is too little history' }, '–');
  const bars = hours.map((residual) => {
    const column = bar(residual);
    if (residual < LOW_RESIDUAL) column.dataset.tone = 'bad';
    return column;
  });
  const title = `Expected residual load, hour by hour: ${hours.map(percent).join(', ')}`;
  return el('div', { class: 'hours', role: 'img', title }, ...bars);
}
