// Builds the agent as one file that needs nothing but Node.js.
import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { build } from 'esbuild';

const root = join(import.meta.dirname, '..');
const outfile = join(root, 'dist/chainvane-agent.cjs');

const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: ['cli/agent-main.ts'],
  outfile,
  bundle: true,
  platform: 'node',
  target: 'node20',
  // Optional native speed-ups for ws, which does without them.
  external: ['bufferutil', 'utf-8-validate'],
  // V8 keeps the source in memory. Names stay, so that a stack trace can still be read.
  minifyWhitespace: true,
  metafile: true,
  logLevel: 'warning',
});

// The file travels alone, so it carries the licences of the packages inside it.
const folders = Object.keys(metafile.inputs).flatMap(
  (file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? [],
);
for (const folder of new Set(folders)) {
  const read = (name) => readFileSync(resolve(root, folder, name), 'utf8').trim();
  const texts = readdirSync(resolve(root, folder)).filter((name) => /^licen[cs]e/i.test(name));
  // A few packages only name their licence.
  const { license, author = '' } = JSON.parse(read('package.json'));
  const licence = texts.map(read).join('\n\n') || `${license} licence. ${author.name ?? author}`;
  appendFileSync(outfile, `\n${basename(folder)}\n${licence}`.replaceAll('\n', '\n// ') + '\n');
}
