import KNN from 'ml-knn';

interface Neighbour {
  readonly index: number;
  readonly distance: number;
}

/**
 * The local outlier factor of new values against a fixed set: about 1 among its values, and more
 * away from them. Repeated values count once, since a run of them would have infinite density.
 */
export class OutlierFactor {
  private readonly points: number[];
  private readonly k: number;
  private readonly nearest: (value: number, count: number) => Neighbour[];
  // Forecasts fall in a narrow band, so most points' neighbourhoods are never needed.
  private readonly neighbourhoods: (Neighbour[] | undefined)[];
  private readonly reaches: (number | undefined)[];

  constructor(values: Iterable<number>, neighbours: number) {
    this.points = [...new Set(values)];
    this.k = Math.min(neighbours, this.points.length - 1);
    this.nearest = neighbourSearch(this.points);
    this.neighbourhoods = this.points.map(() => undefined);
    this.reaches = this.points.map(() => undefined);
  }

  of(value: number): number {
    if (this.k === 0) return value === this.points[0] ? 1 : Infinity;
    const neighbours = this.nearest(value, this.k);
    let density = 0;
    for (const { index } of neighbours) {
      density += 1 / (this.reaches[index] ??= this.meanReach(this.neighboursOf(index)));
    }
    return (density / this.k) * this.meanReach(neighbours);
  }

  private meanReach(neighbours: readonly Neighbour[]): number {
    let sum = 0;
    for (const { index, distance } of neighbours) {
      sum += Math.max(distance, this.neighboursOf(index).at(-1)!.distance);
    }
    return sum / this.k;
  }

  /** Nearest first, without the point itself. */
  private neighboursOf(index: number): Neighbour[] {
    return (this.neighbourhoods[index] ??= this.nearest(this.points[index]!, this.k + 1)
      .sort((a, b) => a.distance - b.distance)
      .slice(1));
  }
}

/** The one place that reaches into ml-knn, whose `predict` does not give distances. */
function neighbourSearch(points: number[]): (value: number, count: number) => Neighbour[] {
  // The tree also splits on labels, as if they were a coordinate. With the value as its label,
  // those splits are as good as the others.
  const { kdTree } = new KNN(
    points.map((value) => [value]),
    points,
    { distance: (a, b) => Math.max(Math.abs(a[0]! - b[0]!), Math.abs(a[1]! - b[1]!)) },
  );
  const indexes = new Map(points.map((value, index) => [value, index]));
  return (value, count) =>
    kdTree
      .nearest([value, value], count)
      .map(([point, distance]) => ({ index: indexes.get(point[0]!)!, distance }));
}
