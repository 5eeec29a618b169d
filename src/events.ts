/** Something an operator would want in a timeline. It never holds a body, a path or log text. */
export interface FleetEvent {
  /** Unix milliseconds. */
  readonly at: number;
  /** A fixed word such as `fork`, `reload` or `anomaly`. */
  readonly kind: string;
  readonly message: string;
  readonly pool?: string;
  readonly ledger?: string;
  readonly node?: string;
}

export type RecordEvent = (event: Omit<FleetEvent, 'at'>) => void;
