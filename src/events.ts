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

/** The message, with the node's name in front if it does not give that itself. */
export function describeEvent({ node, message }: FleetEvent): string {
  const isNamed = node === undefined || message.split(/[\s:,]+/).includes(node);
  return isNamed ? message : `${node}: ${message}`;
}

export type RecordEvent = (event: Omit<FleetEvent, 'at'>) => void;
