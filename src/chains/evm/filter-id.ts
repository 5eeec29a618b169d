import { randomBytes } from 'node:crypto';

/**
 * Some nodes count their filters from one, so two may give out the same id. Clients get the node's
 * id behind a random prefix, which also keeps them from draining each other's filters.
 */
const PREFIXED = /^0xf[\da-f]{15}([\da-f]+)$/;

export function publicFilterId(nodeId: string): string {
  return `0xf${randomBytes(8).toString('hex').slice(1)}${nodeId.slice(2)}`;
}

export function nodeFilterId(publicId: string): string | undefined {
  const digits = PREFIXED.exec(publicId)?.[1];
  return digits && `0x${digits}`;
}
