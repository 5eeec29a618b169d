import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { builtFile } from '../../src/built-file.js';

/** The pool in one of the example configs, with its own nodes left out. */
export function examplePool(file: string): Record<string, unknown> {
  const path = join(builtFile('cli/main.js'), '../../../examples', file);
  const { pools } = parse(readFileSync(path, 'utf8')) as { pools: { main: object } };
  return { ...pools.main, nodes: [] };
}
