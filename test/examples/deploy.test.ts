import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli } from '../support/cli.js';

test.each(['docker/config', 'kubernetes'])('the config in deploy/%s is valid', async (folder) => {
  const file = join(import.meta.dirname, '../../deploy', folder, 'chainvane.yaml');
  const env = { CHAINVANE_ADMIN_TOKEN: 'a'.repeat(32), CHAINVANE_AGENT_TOKEN: 'b'.repeat(32) };
  expect(await runCli(['check', file], { env })).toMatchObject({ code: 0, stderr: '' });
});
