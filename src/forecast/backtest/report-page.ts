export const REPORT_STYLE = `
:root { color-scheme: light dark; --page: #fff; --text: #1c2430; --faint: #5a6675; --rule: #dde2e8; --best: #e6f4ea; }
@media (prefers-color-scheme: dark) {
  :root { --page: #14181f; --text: #e4e9f0; --faint: #9aa6b5; --rule: #2e3642; --best: #18301f; }
}
body { font: 15px/1.5 system-ui, sans-serif; color: var(--text); background: var(--page); max-width: 72rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.5rem; overflow-wrap: anywhere; }
h2 { font-size: 1.1rem; margin-top: 2.5rem; overflow-wrap: anywhere; }
.winner { background: var(--best); border-radius: 6px; padding: 0.1rem 1rem; margin-bottom: 1rem; }
pre { overflow-x: auto; user-select: all; }
.scroll { overflow-x: auto; }
.scroll table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
.scroll :is(th, td) { padding: 0.2rem 0.6rem; text-align: right; white-space: nowrap; border-bottom: 1px solid var(--rule); background: var(--page); }
.scroll :is(th, td):first-child { text-align: left; position: sticky; left: 0; }
.scroll tr:nth-child(2) td { background: var(--best); font-weight: 600; }
select { font: inherit; }
label { display: block; margin-top: 1rem; }
.note { color: var(--faint); margin: 0.3rem 0; overflow-wrap: anywhere; }
.chart { margin-top: 1rem; }
.u-select { background: #8884; }
`;

/** Runs in the browser. The colours stay apart for colour-blind readers. */
export const REPORT_SCRIPT = `
const COLOURS = ['#2b8fd0', '#d55e00', '#009e73', '#cc79a7', '#e69f00', '#56b4e9', '#a569c4', '#a8874a'];
const ahead = document.getElementById('ahead');
const themed = (name) => () => getComputedStyle(document.body).getPropertyValue(name);
const rule = { stroke: themed('--rule'), width: 1 };
const axis = { stroke: themed('--faint'), grid: rule, ticks: rule };
const boxes = document.querySelectorAll('.chart');

JSON.parse(document.getElementById('charts').textContent).forEach(({ times, actual, models }, index) => {
  const box = boxes[index];
  const data = () => [times, actual, ...models.map((model) => model[ahead.value])];
  const size = () => ({ width: box.clientWidth, height: 320 });
  // Times within a few years of 1970 are seconds from some start, and not dates.
  const dated = times[0] > 1e8;
  const plot = new uPlot(
    {
      ...size(),
      tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), 'Etc/UTC'),
      scales: { x: { time: dated } },
      axes: [{ ...axis, space: 70 }, { ...axis, size: (_, labels) => 24 + 7 * Math.max(3, ...(labels ?? []).map((label) => label.length)) }],
      series: [
        { label: dated ? 'time' : 'second' },
        { label: 'actual', stroke: themed('--text') },
        ...models.map(({ model, show }, i) => ({ label: model, show, stroke: COLOURS[i % COLOURS.length] })),
      ],
    },
    data(),
    box,
  );
  ahead.addEventListener('change', () => {
    const { min, max } = plot.scales.x;
    plot.setData(data(), false);
    plot.setScale('x', { min, max });
  });
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => plot.redraw());
  addEventListener('resize', () => plot.setSize(size()));
});
`;
