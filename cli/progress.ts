import { Presets, SingleBar } from 'cli-progress';

export interface Progress {
  /** `done` runs from 0 to 1. */
  readonly report: (done: number, doing: string) => void;
  /** Removes the bar early, to make way for results. */
  readonly clear: () => void;
}

/** Runs `work` under a progress bar, which is drawn only when standard error is a terminal. */
export async function withProgress<Result>(
  work: (progress: Progress) => Promise<Result>,
): Promise<Result> {
  const bar = new SingleBar(
    {
      format: '{bar} {percentage}% {duration_formatted} {doing}',
      barsize: 24,
      clearOnComplete: true,
      linewrap: true,
    },
    Presets.shades_classic,
  );
  bar.start(1, 0, { doing: '' });
  try {
    return await work({
      // Long text is cut here, because a bar that turns line wrapping off leaves it off after Ctrl-C.
      report: (done, doing) =>
        bar.update(done, { doing: doing.slice(0, Math.max(0, process.stderr.columns - 40)) }),
      clear: () => bar.stop(),
    });
  } finally {
    bar.stop();
  }
}
