import KNN from 'ml-knn';

/**
 * The local outlier factor of new values against a fixed set: about 1 among its values, and more
 * away from them. Repeated values count once, since a run of them would have infinite density.
 */
export class OutlierFactor {
  /** Ascending. */
  private readonly points: Float64Array;
  private readonly k: number;
  /** How far each point is from its kth neighbour. */
  private readonly kDistances: Float64Array;
  private readonly densities: Float64Array;

  constructor(values: Iterable<number>, neighbours: number) {
    this.points = Float64Array.from(new Set(values)).sort();
    this.k = Math.min(neighbours, this.points.length - 1);
    const neighbourhoods = neighbourhoodsOf([...this.points], this.k);
    this.kDistances = this.points.map((point, i) =>
      neighbourhoods[i]!.reduce((far, other) => Math.max(far, this.distance(point, other)), 0),
    );
    this.densities = this.points.map((point, i) => 1 / this.meanReach(point, neighbourhoods[i]!));
  }

  of(value: number): number {
    if (this.k === 0) return value === this.points[0] ? 1 : Infinity;
    const neighbours = this.nearestTo(value);
    const density = neighbours.reduce((sum, index) => sum + this.densities[index]!, 0) / this.k;
    return density * this.meanReach(value, neighbours);
  }

  private distance(value: number, index: number): number {
    return Math.abs(value - this.points[index]!);
  }

  private meanReach(value: number, neighbours: readonly number[]): number {
    let sum = 0;
    for (const index of neighbours) {
      sum += Math.max(this.distance(value, index), this.kDistances[index]!);
    }
    return sum / this.k;
  }

  /** Bisects for the nearest run of k points. Keeping the tree instead costs 150 KB a node. */
  private nearestTo(value: number): number[] {
    const { points, k } = this;
    let low = 0;
    let high = points.length - k;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (value - points[middle]! > points[middle + k]! - value) low = middle + 1;
      else high = middle;
    }
    const run: number[] = [];
    while (run.length < k) run.push(low++);
    return run;
  }
}

/**
 * The indexes of each point's k neighbours. This is the one place that reaches into ml-knn's tree,
 * because its `predict` names only the winning class.
 */
function neighbourhoodsOf(points: number[], k: number): number[][] {
  // The tree also splits on labels, as if they were a coordinate. With the value as its label,
  // those splits are as good as the others.
  const { kdTree } = new KNN(
    points.map((value) => [value]),
    points,
    { distance: (a, b) => Math.max(Math.abs(a[0]! - b[0]!), Math.abs(a[1]! - b[1]!)) },
  );
  const indexes = new Map(points.map((value, index) => [value, index]));
  return points.map((value, own) =>
    kdTree
      .nearest([value, value], k + 1)
      .map(([point]) => indexes.get(point[0]!)!)
      .filter((index) => index !== own),
  );
}
