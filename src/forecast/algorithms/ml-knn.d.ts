declare module 'ml-knn' {
  /** A point's coordinates, followed by its label. */
  type Labelled = number[];

  export default class KNN {
    constructor(
      points: number[][],
      labels: number[],
      options: { distance: (a: Labelled, b: Labelled) => number },
    );
    readonly kdTree: {
      nearest(point: number[], count: number): [point: Labelled, distance: number][];
    };
  }
}
