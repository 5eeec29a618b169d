import { chromium, type BrowserContextOptions } from 'playwright-core';
import { onTestFinished, type TestContext } from 'vitest';
import { needProgram } from './programs.js';

/** A page in real Chromium, which is closed when the test ends. */
export async function openPage(
  context: TestContext,
  options: BrowserContextOptions = {},
  flags: string[] = [],
) {
  const browser = await chromium.launch({
    executablePath: needProgram('chromium', context),
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
      ...flags,
    ],
  });
  onTestFinished(() => browser.close());
  const page = await browser.newPage(options);
  const errors: string[] = [];
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  return { page, errors };
}
