#!/usr/bin/env node
import { readdirSync, readFileSync } from 'node:fs';
import { Command } from 'commander';
import { runProgram } from './run-program.js';

interface CommandFile {
  register: (program: Command) => void;
}

const names = readdirSync(new URL('commands', import.meta.url))
  .filter((file) => file.endsWith('.js'))
  .map((file) => file.slice(0, -'.js'.length));

const manifest = readFileSync(new URL('../../package.json', import.meta.url), 'utf8');
const program = new Command('chainvane')
  .description('Routes blockchain queries by block height and forecast headroom.')
  .version((JSON.parse(manifest) as { version: string }).version);

// Only the command that was asked for is loaded, which keeps the agent small.
const asked = names.filter((name) => name === process.argv[2]);
for (const name of asked.length > 0 ? asked : names) {
  const { register } = (await import(`./commands/${name}.js`)) as CommandFile;
  register(program);
}

await runProgram(program);
