const TOKEN_KEY = 'chainvane-token';
const TIMEOUT_MS = 5000;

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** The token goes in a header and never in a cookie, so no other site can make a browser send it. */
export const token = {
  get: (): string | null => sessionStorage.getItem(TOKEN_KEY),
  set: (value: string): void => sessionStorage.setItem(TOKEN_KEY, value),
  forget: (): void => sessionStorage.removeItem(TOKEN_KEY),
};

export const describeError = (error: unknown): string =>
  error instanceof ApiError ? error.message : 'The balancer does not answer';

/** Paths are relative, so that the page works under a proxy's prefix. */
export async function ask<Result>(method: 'GET' | 'POST', path: string): Promise<Result> {
  const bearer = token.get();
  const response = await fetch(`api/${path}`, {
    method,
    headers: bearer === null ? {} : { authorization: `Bearer ${bearer}` },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const body: unknown = await response.json();
  if (response.ok) return body as Result;
  throw new ApiError(response.status, (body as { error: string }).error);
}
