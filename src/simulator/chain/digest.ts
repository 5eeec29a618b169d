import { hash } from 'node:crypto';

/** 64 hex digits that stand in for an id, key or signature. The same parts give the same digits. */
export function digest(...parts: readonly (string | number)[]): string {
  return hash('sha256', parts.join('/'));
}
