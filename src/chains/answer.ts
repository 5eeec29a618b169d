/** A whole HTTP answer. Bodies stay bytes, because amounts exceed what a double can hold. */
export interface Answer {
  readonly status: number;
  /** Flat pairs of lower-case name and value, without framing or hop-by-hop headers. */
  readonly headers: readonly string[];
  readonly body: Buffer;
}

/** An answer whose body has yet to be put together. */
export interface AnswerInPieces extends Omit<Answer, 'body'> {
  readonly pieces: readonly Buffer[];
}

export function headerOf({ headers }: Pick<Answer, 'headers'>, name: string): string | undefined {
  for (let index = 0; index < headers.length; index += 2) {
    if (headers[index] === name) return headers[index + 1];
  }
  return undefined;
}

export function textOf({ body }: Answer): string {
  return body.toString();
}

/** The parsed body, or undefined when it is not whole, valid JSON. */
export function jsonOf(answer: Answer): unknown {
  try {
    return JSON.parse(textOf(answer));
  } catch {
    return undefined;
  }
}

/** The value at `key` of untrusted JSON. */
export function field(value: unknown, key: string | number): unknown {
  return typeof value === 'object' && value !== null
    ? (value as Record<string, unknown>)[key]
    : undefined;
}

export function jsonAnswer(status: number, value: unknown): Answer {
  const headers = ['content-type', 'application/json; charset=utf-8'];
  return { status, headers, body: Buffer.from(JSON.stringify(value)) };
}
