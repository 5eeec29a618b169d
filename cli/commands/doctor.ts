import type { Command } from 'commander';
import { loadConfig } from '../../src/config/load-config.js';
import { UserError } from '../../src/errors.js';
import { AdminClient, adminCommand, type AdminOptions } from '../admin-client.js';
import { diagnose } from '../doctor/diagnose.js';
import { announceWatch, formatDiagnosis, watchOption } from '../doctor/report.js';

interface Options extends AdminOptions {
  readonly watch?: number;
}

export function register(program: Command): void {
  adminCommand(program, 'doctor')
    .description('check the nodes in chainvane.yaml, or in --config, and say what to do')
    .addOption(watchOption())
    .action(async (flags: Options) => {
      const options = { config: 'chainvane.yaml', ...flags };
      const config = loadConfig(options.config);
      // The nodes can be checked with no balancer. Only the agents cannot.
      const status = await new AdminClient(options).status().catch((error: unknown) => {
        if (!(error instanceof UserError)) throw error;
        console.error(`Agents are not checked: ${error.message}.`);
        return undefined;
      });
      announceWatch();
      const diagnosis = await diagnose(config, { watch: options.watch, status });
      console.log(options.json ? JSON.stringify(diagnosis) : formatDiagnosis(diagnosis));
      if (!diagnosis.healthy) process.exitCode = 1;
    });
}
