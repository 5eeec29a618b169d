import type { Answer } from '../../src/chains/answer.js';

export interface AdminRoute {
  readonly method: 'GET' | 'POST';
  /** Such as `/api/nodes/:node`. Its parameters are handed to `answer`, decoded. */
  readonly path: string;
  /** It tells nothing of the fleet, so it needs no token. */
  readonly isOpen?: boolean;
  answer(
    parameters: Readonly<Partial<Record<string, string>>>,
    query: URLSearchParams,
  ): Answer | Promise<Answer>;
}

export class AdminError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}
