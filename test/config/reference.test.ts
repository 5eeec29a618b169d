import { execFileSync } from 'node:child_process';
import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchDir } from '../support/cli.js';

const PAGE = 'docs/configuration.md';

test('every config key has a description, and the reference is up to date', () => {
  const copy = join(scratchDir(), 'configuration.md');
  copyFileSync(PAGE, copy);
  execFileSync(process.execPath, ['scripts/config-reference.js', copy]);
  expect(readFileSync(PAGE, 'utf8'), 'Run `npm run docs`').toBe(readFileSync(copy, 'utf8'));
});
