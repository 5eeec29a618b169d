/** The latest values of a series, always readable as one array. */
export class SlidingWindow {
  private readonly buffer: Float64Array;
  private end = 0;

  constructor(private readonly size: number) {
    this.buffer = new Float64Array(2 * size);
  }

  push(value: number): void {
    if (this.end === this.buffer.length) {
      this.buffer.copyWithin(0, this.size);
      this.end = this.size;
    }
    this.buffer[this.end++] = value;
  }

  /** Oldest first, and valid until the next push. */
  get values(): Float64Array {
    return this.buffer.subarray(Math.max(0, this.end - this.size), this.end);
  }
}
