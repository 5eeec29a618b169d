import type { Command } from 'commander';
import { UserError } from '../src/errors.js';

/** Runs the command line. What the user can fix is told in words, and only bugs get a stack. */
export async function runProgram(program: Command): Promise<void> {
  // A reader such as `head` may leave early.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
    process.exit();
  });
  try {
    await program.parseAsync();
  } catch (error) {
    const fromSystem = error instanceof Error && 'syscall' in error;
    if (!(error instanceof UserError) && !fromSystem) throw error;
    console.error(`chainvane: ${error.message}`);
    process.exit(1);
  }
}
