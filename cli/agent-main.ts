#!/usr/bin/env node
// The entry point of the single-file bundle: the commands that a node's host needs, and no others.
import { Command } from 'commander';
import { register } from './commands/agent.js';
import { runProgram } from './run-program.js';

async function main(): Promise<void> {
  const program = new Command('chainvane-agent');
  register(program);
  // Left unloaded for the agent itself, which keeps it small.
  if (process.argv[2] !== 'agent') {
    const { addLogLookups } = await import('./log-lookups.js');
    addLogLookups(program.command('logs').description('look up the lines behind an anomaly'));
  }
  await runProgram(program);
}

void main();
