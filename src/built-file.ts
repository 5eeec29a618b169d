import { createRequire } from 'node:module';

/**
 * The path of a compiled file, such as `cli/main.js`. Workers and child processes always start
 * from the build, because Node 20 cannot run TypeScript.
 */
export function builtFile(path: string): string {
  return createRequire(import.meta.url).resolve(`#built/${path}`);
}
