// Builds what the compiler does not: the dashboard's bundle, and the config's JSON Schema.
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build } from 'esbuild';
import { z } from 'zod';
import { chains } from '../dist/src/chains/registry.js';
import { configSchema } from '../dist/src/config/schema.js';

const root = join(import.meta.dirname, '..');
const dashboard = 'balancer/admin/dashboard';

const licenceOf = (name) =>
  `/*! Includes ${name}.\n\n${readFileSync(
    createRequire(import.meta.url)
      .resolve(`${name}/package.json`)
      .replace('package.json', 'LICENSE'),
  )}*/`;

await build({
  absWorkingDir: root,
  entryPoints: ['index.html', 'icon.svg', 'main.tsx', 'style.css'].map(
    (file) => `${dashboard}/${file}`,
  ),
  outdir: `dist/${dashboard}`,
  loader: { '.html': 'copy', '.svg': 'copy' },
  banner: {
    js: ['preact', 'uplot'].map(licenceOf).join('\n'),
  },
  bundle: true,
  minify: true,
  format: 'esm',
  target: ['chrome123', 'firefox120', 'safari17.5'],
  logLevel: 'warning',
});

const schema = z.toJSONSchema(configSchema(chains), {
  io: 'input',
  // Editors support this draft best.
  target: 'draft-7',
  // Zod describes converted values as they are afterwards, but `network: 1` and `listen: 80` are right.
  override({ zodSchema: { def }, jsonSchema }) {
    const isConverted = def.coerce || def.in?.type === 'transform';
    if (isConverted && jsonSchema.type === 'string') jsonSchema.type = ['string', 'number'];
  },
});
writeFileSync(
  join(root, 'dist/chainvane.schema.json'),
  JSON.stringify({ title: 'Chainvane config', ...schema }, null, 2),
);
