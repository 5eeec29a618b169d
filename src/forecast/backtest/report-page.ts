export const REPORT_STYLE = `
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; max-width: 72rem; margin: 2rem auto; padding: 0 1rem; }
h2 { font-size: 1.1rem; margin-top: 2.5rem; overflow-wrap: anywhere; }
table { display: block; overflow-x: auto; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.2rem 0.8rem; text-align: right; white-space: nowrap; border-bottom: 1px solid #dde2e8; }
th:first-child, td:first-child { text-align: left; padding-left: 0; }
select { font: inherit; }
.note { color: #5a6675; margin: 0.3rem 0; }
.chart { margin-top: 1rem; }
`;

/** Runs in the browser. The colours stay apart for colour-blind readers. */
export const REPORT_SCRIPT = `
const COLOURS = ['#0072b2', '#d55e00', '#009e73', '#cc79a7', '#e69f00', '#56b4e9', '#7b3294', '#8c6d31'];
const ahead = document.getElementById('ahead');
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
      axes: [{}, { size: 80 }],
      series: [
        { label: dated ? 'time' : 'second' },
        { label: 'actual', stroke: '#1c2430', width: 2 },
        ...models.map(({ model }, i) => ({ label: model, stroke: COLOURS[i % COLOURS.length] })),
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
  addEventListener('resize', () => plot.setSize(size()));
});
`;
