import type { Command } from 'commander';
import { checkFiles } from '../../balancer/balancer.js';
import { checkOptions, moduleSpecs } from '../../balancer/health/module-specs.js';
import { loadConfig } from '../../src/config/load-config.js';
import { UserError } from '../../src/errors.js';

interface Options {
  readonly config: string;
  readonly json?: boolean;
}

export function register(program: Command): void {
  program
    .command('check [file]')
    .description('validate a config without touching the network')
    .option('-c, --config <file>', 'the config file', 'chainvane.yaml')
    .option('--json', 'print JSON')
    .action(async (named: string | undefined, options: Options) => {
      const file = named ?? options.config;
      try {
        const config = loadConfig(file);
        checkFiles(config);
        await checkOptions(moduleSpecs(config.health, config.baseDir));
        const pools = Object.values(config.pools);
        const nodes = pools.flatMap((pool) => pool.nodes).length;
        console.log(
          options.json
            ? JSON.stringify({ valid: true, pools: pools.length, nodes })
            : `${file} is valid. Pools: ${pools.length}. Nodes: ${nodes}.`,
        );
      } catch (error) {
        if (!(error instanceof UserError) || !options.json) throw error;
        console.log(JSON.stringify({ valid: false, problems: error.message.split('\n') }));
        process.exitCode = 1;
      }
    });
}
