import { accessSync, constants, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { UserError } from '../src/errors.js';

/** Checked before the work starts, so that minutes of training are not lost to a typo. */
export function checkOutput(path: string, inputs: readonly string[]): void {
  if (inputs.some((input) => resolve(input) === resolve(path))) {
    throw new UserError(`${path} is also an input, and would be overwritten.`);
  }
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UserError(`${path} is a folder. Name a file to write.`);
  }
  accessSync(dirname(path), constants.W_OK);
}
