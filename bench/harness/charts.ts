import { figure, type Report } from './report.js';

export interface BarGroup {
  readonly label: string;
  readonly bars: readonly { readonly label: string; readonly value: number }[];
}

const [WIDTH, MARGIN, ROW] = [720, 16, 20];
const [OURS, THEIRS] = ['#0b6bcb', '#9aa4af'];

function text(x: number, y: number, words: string, attributes = ''): string {
  const escaped = words.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return `<text x="${x.toFixed(0)}" y="${y.toFixed(0)}" ${attributes}>${escaped}</text>`;
}

function chart(title: string, height: number, shapes: readonly string[]): Report['chart'] {
  const lines = [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" font-family="sans-serif" font-size="13" fill="#1f2328">`,
    `<rect width="${WIDTH}" height="${height}" fill="#fff"/>`,
    text(MARGIN, 26, title, 'font-size="15" font-weight="bold"'),
    ...shapes,
    '</svg>\n',
  ];
  return { title, svg: lines.join('\n') };
}

/** Horizontal bars from zero. Each group has its own scale, and Chainvane's bars stand out. */
export function barChart(title: string, groups: readonly BarGroup[]): Report['chart'] {
  const [left, span] = [220, 430];
  const shapes: string[] = [];
  let y = 36;
  for (const { label, bars } of groups) {
    shapes.push(text(MARGIN, (y += ROW + 4), label, 'font-weight="bold"'));
    const longest = Math.max(...bars.map(({ value }) => value).filter(Number.isFinite));
    for (const bar of bars) {
      const length = span * Math.min(1, bar.value / longest);
      const fill = bar.label.startsWith('Chainvane') ? OURS : THEIRS;
      shapes.push(
        text(left - 8, (y += ROW), bar.label, 'text-anchor="end"'),
        `<rect x="${left}" y="${y - 12}" width="${length.toFixed(1)}" height="15" fill="${fill}"/>`,
        text(left + length + 6, y, figure(bar.value)),
      );
    }
  }
  return chart(title, y + MARGIN, shapes);
}

/** Evenly spaced values over a span of seconds, on an axis from zero. */
export function lineChart(
  title: string,
  values: readonly number[],
  seconds: number,
): Report['chart'] {
  const [left, right, top, bottom] = [52, WIDTH - MARGIN, 48, 220];
  const ceiling = Math.ceil(Math.max(...values) / 100) * 100;
  const yOf = (value: number): number => bottom - ((bottom - top) * value) / ceiling;
  const xOf = (index: number): number => left + ((right - left) * index) / (values.length - 1);
  const points = values.map((value, index) => `${xOf(index).toFixed(1)},${yOf(value).toFixed(1)}`);
  return chart(title, bottom + 32, [
    ...[0, ceiling / 2, ceiling].flatMap((level) => [
      `<path d="M${left} ${yOf(level)}H${right}" stroke="#d8dee4"/>`,
      text(left - 8, yOf(level) + 4, figure(level), 'text-anchor="end"'),
    ]),
    `<polyline points="${points.join(' ')}" fill="none" stroke="${OURS}" stroke-width="2"/>`,
    text(left, bottom + 20, '0 s'),
    text(right, bottom + 20, `${figure(seconds)} s`, 'text-anchor="end"'),
  ]);
}
