/**
 * Lays out `[batch, width, channels]` values so that a centred, zero-padded convolution is one
 * matrix product: each row of patches holds one position's neighbours, from column `offset` on.
 */
export class Patches {
  /** Runs of neighbours for one example, as triples of source index, patch index and length. */
  private readonly runs: Int32Array;
  private readonly sourceSize: number;
  private readonly patchSize: number;

  constructor(width: number, taps: number, channels: number, columns: number, offset: number) {
    const runs = Array.from({ length: width }, (_, position) => {
      const leftmost = position - Math.floor((taps - 1) / 2);
      const [first, end] = [Math.max(0, leftmost), Math.min(width, leftmost + taps)];
      const column = offset + (first - leftmost) * channels;
      return [first * channels, position * columns + column, (end - first) * channels];
    });
    this.runs = Int32Array.from(runs.flat());
    this.sourceSize = width * channels;
    this.patchSize = width * columns;
  }

  gather(source: Float32Array, patches: Float32Array): void {
    const { runs, sourceSize, patchSize } = this;
    for (let example = 0; example * sourceSize < source.length; example++) {
      for (let run = 0; run < runs.length; run += 3) {
        let from = example * sourceSize + runs[run]!;
        let to = example * patchSize + runs[run + 1]!;
        for (let left = runs[run + 2]!; left > 0; left--) patches[to++] = source[from++]!;
      }
    }
  }

  /** The gradient of `gather`: adds each patch value to the place that it came from. */
  scatter(patches: Float32Array, source: Float32Array): void {
    const { runs, sourceSize, patchSize } = this;
    for (let example = 0; example * sourceSize < source.length; example++) {
      for (let run = 0; run < runs.length; run += 3) {
        let to = example * sourceSize + runs[run]!;
        let from = example * patchSize + runs[run + 1]!;
        for (let left = runs[run + 2]!; left > 0; left--) source[to++]! += patches[from++]!;
      }
    }
  }
}
