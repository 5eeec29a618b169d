export interface Source {
  /** Resolves to false when the source cannot be had. */
  readonly ready?: Promise<boolean>;
  stop(): void;
}

/** Subscribers who share one source, which runs only while there are any. */
export class Topic<Subscriber> {
  readonly subscribers = new Set<Subscriber>();
  private source: Source | undefined;

  constructor(private readonly start: () => Source) {}

  /** The returned `stop` ends this one subscription. */
  join(subscriber: Subscriber): Source {
    this.subscribers.add(subscriber);
    this.source ??= this.start();
    const stop = (): void => {
      if (!this.subscribers.delete(subscriber) || this.subscribers.size > 0) return;
      this.source?.stop();
      this.source = undefined;
    };
    return { ready: this.source.ready, stop };
  }
}
