import type { Answer } from '../../src/chains/answer.js';

export interface AdminRoute {
  readonly method: 'GET' | 'POST';
  /** Its groups are handed to `answer`, decoded. */
  readonly path: RegExp;
  /** It tells nothing of the fleet, so it needs no token. */
  readonly isOpen?: boolean;
  answer(parameters: string[], query: URLSearchParams): Answer | Promise<Answer>;
}

export class AdminError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}
