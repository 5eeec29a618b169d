/** A change of config with everything done that can fail. Exactly one of the two is called. */
export interface Prepared {
  commit(): void;
  discard(): void;
}
