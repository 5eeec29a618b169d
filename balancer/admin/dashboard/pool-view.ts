import type { PoolStatus } from '../status.js';
import { nodeCondition, poolCondition, type Tone } from './condition.js';
import { el, NamedViews, setChildren, setText, type View } from './dom.js';
import { passesFilter } from './filter.js';
import { amount, finePercent, latency, whole } from './format.js';
import { COLUMNS, NodeRow } from './node-row.js';
import type { Rates, Recent } from './recent.js';

const REASONS_SHOWN = 5;

export class PoolView implements View {
  readonly element: HTMLElement;
  private readonly verdict = el('span', { class: 'badge verdict', role: 'status' });
  private readonly about = el('span', { class: 'muted' });
  private readonly map = el('div', { class: 'map', 'aria-hidden': 'true' });
  private readonly reasons = el('ul', { class: 'reasons' });
  private readonly figures = el('dl', { class: 'figures' });
  private readonly filtered = el('p', { class: 'filtered muted' });
  private readonly rows: NamedViews<NodeRow>;

  constructor(name: string) {
    const body = el('tbody');
    const titles = Object.entries(COLUMNS).map(([column, title]) =>
      el('th', { class: column, scope: 'col' }, title),
    );
    this.rows = new NamedViews(body, (node) => new NodeRow(node));
    this.element = el(
      'section',
      { class: 'card pool', 'aria-label': `Pool ${name}` },
      el('header', { class: 'card-head' }, el('h2', {}, name), this.verdict, this.about, this.map),
      this.reasons,
      this.figures,
      el(
        'table',
        { 'aria-label': `Nodes of ${name}` },
        el('thead', {}, el('tr', {}, ...titles)),
        body,
      ),
      this.filtered,
    );
  }

  update(pool: PoolStatus, recent: Recent): Tone {
    const { nodes } = pool;
    const rates = recent.ratesOf(pool.name);
    const { tone, label, reasons } = poolCondition(pool, rates.failureRate, recent.latest.ready);
    const more =
      reasons.length > REASONS_SHOWN ? [`and ${reasons.length - REASONS_SHOWN} more`] : [];
    this.element.dataset.tone = tone;
    setText(this.verdict, label);
    setText(this.about, `${pool.chain} · ${pool.policy} policy`);
    setChildren(
      this.reasons,
      [...reasons.slice(0, REASONS_SHOWN), ...more].map((text) => el('li', {}, text)),
    );
    setChildren(this.figures, figures(pool, rates));
    setChildren(
      this.map,
      nodes.map((node) => {
        const condition = nodeCondition(node);
        return el('i', { 'data-tone': condition.tone, title: `${node.name}: ${condition.label}` });
      }),
    );

    // Rows keep the config's order, so that a button never moves from under the pointer.
    const shown = nodes.filter(passesFilter);
    const total = nodes.reduce((sum, node) => sum + recent.requestsTo(node), 0);
    for (const [row, node] of this.rows.sync(shown))
      row.update(node, recent.requestsTo(node) / total, recent);
    const count = `${shown.length} of ${nodes.length} nodes match the filter`;
    setText(this.filtered, shown.length < nodes.length ? count : '');
    return tone;
  }

  dispose(): void {
    this.rows.sync([]);
  }
}

function figures({ ledgers, nodes }: PoolStatus, rates: Rates): HTMLElement[] {
  const figure = (title: string, value: string, note: string): HTMLElement =>
    el('div', {}, el('dt', { title }, title), el('dd', {}, value, el('small', {}, note)));
  const healthy = nodes.filter((node) => nodeCondition(node).tone === 'good').length;
  const agents = nodes.filter(({ residual }) => residual !== null).length;
  return [
    figure('Healthy nodes', `${healthy} / ${nodes.length}`, `${agents} with an agent`),
    ...ledgers.map(({ name, servedHeight, holders }) =>
      figure(`Height of ${name}`, whole(servedHeight), `served, held by ${holders}`),
    ),
    figure(
      'Requests a second',
      amount(rates.perSecond),
      `${finePercent(rates.failureRate)} failed`,
    ),
    figure('Median latency', latency(rates.medianMs), `p99 ${latency(rates.p99Ms)}`),
  ];
}
