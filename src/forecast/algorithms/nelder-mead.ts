export interface Vertex {
  readonly point: readonly number[];
  readonly cost: number;
}

/** Nelder and Mead's simplex search, which stops when the corners' costs are within `tolerance`. */
export function minimise(
  costOf: (point: readonly number[]) => number,
  start: readonly number[],
  tolerance: number,
): Vertex {
  const vertexAt = (point: readonly number[]): Vertex => ({ point, cost: costOf(point) });
  const along = (from: readonly number[], to: readonly number[], share: number): Vertex =>
    vertexAt(from.map((value, i) => value + share * (to[i]! - value)));
  const byCost = (a: Vertex, b: Vertex): number => a.cost - b.cost;

  const size = start.length;
  const corners = start.map((_, axis) => start.with(axis, start[axis]! + 0.3));
  let simplex = [start, ...corners].map(vertexAt).sort(byCost);

  for (let round = 0; round < 100 * size; round++) {
    const best = simplex[0]!;
    const worst = simplex[size]!;
    if (worst.cost - best.cost < tolerance) break;
    const kept = simplex.slice(0, size);
    const centre = start.map((_, i) => kept.reduce((sum, { point }) => sum + point[i]!, 0) / size);

    let next = along(centre, worst.point, -1);
    if (next.cost < best.cost) {
      const further = along(centre, worst.point, -2);
      if (further.cost < next.cost) next = further;
    } else if (next.cost >= kept[size - 1]!.cost) {
      next = along(centre, worst.point, next.cost < worst.cost ? -0.5 : 0.5);
    }
    simplex =
      next.cost < worst.cost
        ? [...kept, next]
        : simplex.map(({ point }) => along(best.point, point, 0.5));
    simplex.sort(byCost);
  }
  return simplex[0]!;
}
