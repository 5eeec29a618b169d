export const HOP_BY_HOP = [
  'connection',
  'keep-alive',
  'proxy-authenticate',
  'proxy-authorization',
  'proxy-connection',
  'te',
  'trailer',
  'transfer-encoding',
  'upgrade',
];

const NOT_RETURNED = new Set([...HOP_BY_HOP, 'x-chainvane-height', 'x-request-id']);

/** Nodes send much the same lines each time, and comparing costs far less than decoding. */
const recentLines: { written: string; name: string; value: string; isReturned: boolean }[] = [];

function spells(bytes: Buffer, text: string): boolean {
  if (bytes.length !== text.length) return false;
  for (let at = 0; at < text.length; at++) if (bytes[at] !== text.charCodeAt(at)) return false;
  return true;
}

/** The headers that a `Connection` header marks as meant for one connection alone. */
export function namedInConnection(value: string | undefined): string[] | undefined {
  const isUsual = value === undefined || value === 'keep-alive';
  return isUsual ? undefined : value.toLowerCase().split(/\s*,\s*/);
}

/** A node's raw headers as flat pairs, without those that concern only its own connection. */
export function answerHeaders(raw: readonly Buffer[]): string[] {
  const headers: string[] = [];
  let named: string[] | undefined;
  for (let index = 0; index < raw.length; index += 2) {
    const [name, value] = [raw[index] as Buffer, raw[index + 1] as Buffer];
    let line = recentLines[index / 2];
    if (!line || !spells(name, line.written)) {
      const written = name.toString('latin1');
      const lower = written.toLowerCase();
      line = { written, name: lower, value: '', isReturned: !NOT_RETURNED.has(lower) };
      recentLines[index / 2] = line;
    }
    if (!spells(value, line.value)) line.value = value.toString('latin1');
    if (line.isReturned) headers.push(line.name, line.value);
    else if (line.name === 'connection') {
      const more = namedInConnection(line.value);
      if (more) named = [...(named ?? []), ...more];
    }
  }
  if (named) for (const name of named) removeHeader(headers, name);
  return headers;
}

/** Removes a header from flat pairs, in place. */
export function removeHeader(headers: string[], name: string): void {
  for (let index = headers.length - 2; index >= 0; index -= 2) {
    if (headers[index] === name) headers.splice(index, 2);
  }
}
