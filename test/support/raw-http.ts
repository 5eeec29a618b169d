import { once } from 'node:events';
import { connect } from 'node:net';
import { onTestFinished } from 'vitest';

/** A bare connection, for what `fetch` would tidy up or refuse to send. */
export async function rawSocket(url: string) {
  const socket = connect(Number(new URL(url).port), '127.0.0.1');
  onTestFinished(() => void socket.destroy());
  let received = '';
  socket.on('data', (chunk) => (received += chunk.toString('latin1'))).on('error', () => undefined);
  const closed = new Promise<string>((resolve) => socket.on('close', () => resolve(received)));
  await once(socket, 'connect');
  return { socket, closed, received: () => received };
}

/** Sends a request line and headers exactly as given, and gives the whole reply. */
export async function rawRequest(url: string, line: string, headers: string[] = []) {
  const { socket, closed } = await rawSocket(url);
  const host = headers.some((header) => /^host:/i.test(header)) ? [] : ['host: 127.0.0.1'];
  const connection = headers.some((header) => /^connection:/i.test(header))
    ? []
    : ['connection: close'];
  socket.write([`${line} HTTP/1.1`, ...host, ...connection, ...headers, '', ''].join('\r\n'));
  const text = await closed;
  return { text, status: Number(text.split(' ')[1]) };
}

export const UPGRADE_HEADERS = [
  'connection: upgrade',
  'upgrade: websocket',
  'sec-websocket-version: 13',
  'sec-websocket-key: dGhlIHNhbXBsZSBub25jZQ==',
];
