import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { builtFile } from '../../src/built-file.js';

/** A folder that is removed when the test ends. */
export function scratchDir() {
  const dir = mkdtempSync(join(tmpdir(), 'chainvane-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));
  return dir;
}

/** Starts `chainvane` as a real process, which is killed when the test ends. */
export function startCli(args: string[], options: { env?: NodeJS.ProcessEnv; cwd?: string } = {}) {
  const child = spawn(process.execPath, [builtFile('cli/main.js'), ...args], {
    cwd: options.cwd,
    env: { ...process.env, ...options.env },
  });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  const exited = new Promise<number | null>((resolve) => child.on('close', resolve));
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await exited;
  });
  return { child, output, exited };
}

/** Runs `chainvane` to its end. */
export async function runCli(...args: Parameters<typeof startCli>) {
  const { output, exited } = startCli(...args);
  const code = await exited;
  return { code, ...output };
}
