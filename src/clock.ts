export interface Timer {
  cancel(): void;
}

/** Time as a dependency, so that tests can drive it. */
export interface Clock {
  /** Monotonic milliseconds. Every deadline and age is measured on this. */
  now(): number;
  /** Unix milliseconds. May be wrong, and may jump. */
  wall(): number;
  after(ms: number, action: () => void): Timer;
}

class SystemTimer implements Timer {
  constructor(private readonly handle: NodeJS.Timeout) {}

  cancel(): void {
    clearTimeout(this.handle);
  }
}

export const systemClock: Clock = {
  now: () => performance.now(),
  wall: () => Date.now(),
  after: (ms, action) => new SystemTimer(setTimeout(action, ms)),
};

/** Runs `action` every `ms` until cancelled. */
export function repeat(clock: Clock, ms: number, action: () => void): Timer {
  const tick = (): void => {
    next = clock.after(ms, tick);
    action();
  };
  let next = clock.after(ms, tick);
  return { cancel: () => next.cancel() };
}

export function sleep(clock: Clock, ms: number): Promise<void> {
  return new Promise((resolve) => clock.after(ms, resolve));
}
