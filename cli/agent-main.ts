#!/usr/bin/env node
// The entry point of the single-file bundle: the commands that a node's host needs, and no others.
import { Command } from 'commander';
import { register } from './commands/agent.js';
import { runProgram } from './run-program.js';

const program = new Command('chainvane-agent');
register(program);
void runProgram(program);
