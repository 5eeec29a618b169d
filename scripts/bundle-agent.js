// Builds the agent as one file that needs nothing but Node.js.
import { join } from 'node:path';
import { build } from 'esbuild';

const root = join(import.meta.dirname, '..');

await build({
  entryPoints: [join(root, 'cli/agent-main.ts')],
  outfile: process.argv[2] ?? join(root, 'dist/chainvane-agent.cjs'),
  bundle: true,
  platform: 'node',
  target: 'node20',
  // Optional native speed-ups for ws, which does without them.
  external: ['bufferutil', 'utf-8-validate'],
  logLevel: 'warning',
});
