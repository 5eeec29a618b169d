// Writes the config reference from the built JSON Schema, and fails if a key has no description.
// Usage: node scripts/config-reference.js [PAGE]
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { publish } from '../dist/bench/harness/report.js';

const root = join(import.meta.dirname, '..');
const page = process.argv[2] ?? join(root, 'docs/configuration.md');
const config = JSON.parse(readFileSync(join(root, 'dist/chainvane.schema.json'), 'utf8'));

const code = (value) => `\`${typeof value === 'string' ? value : JSON.stringify(value)}\``;

function defaultOf(key, parent, name) {
  if (parent.required?.includes(name)) return 'required';
  const isEmpty = [undefined, '', [], {}].some((empty) => isDeepStrictEqual(key.default, empty));
  return isEmpty ? '' : code(key.default);
}

/** A row for each key, nested ones included. `seen` has the objects that are already listed. */
function rowsOf(parent, prefix, seen) {
  return Object.entries(parent.properties).flatMap(([name, key]) => {
    const path = prefix + name;
    const inner = key.items ?? key;
    const twin = inner.properties && seen.find(([, it]) => isDeepStrictEqual(it, inner.properties));
    let nested = [];
    if (inner.properties && !twin) {
      seen.push([path, inner.properties]);
      nested = rowsOf(inner, key.items ? `${path}[].` : `${path}.`, seen);
    }
    if (!key.description) throw new Error(`The config key ${path} has no description`);
    // An object that is always there only groups its keys.
    if (nested.length > 0 && isDeepStrictEqual(key.default, {})) return nested;
    const choices = key.enum ? ` One of ${key.enum.map(code).join(', ')}.` : '';
    const meaning = key.description + choices + (twin ? ` Keys as in ${code(twin[0])}.` : '');
    return [`| ${code(path)} | ${defaultOf(key, parent, name)} | ${meaning} |`, ...nested];
  });
}

function section(title, object, lead = '') {
  const head = ['| Key | Default | Meaning |', '| --- | --- | --- |'];
  return [`## ${title}`, lead, [...head, ...rowsOf(object, '', [])].join('\n')].join('\n\n');
}

function only(object, isKept) {
  const kept = Object.entries(object.properties).filter(([name]) => isKept(name));
  return { ...object, properties: Object.fromEntries(kept) };
}

/** A section of its own for a nested object, or for the objects of a list. */
function sectionOf(title, key, isKept = () => true) {
  return section(title, only(key.items ?? key, isKept), key.description);
}

const { clients, health, pools } = config.properties;
const variants = pools.additionalProperties.oneOf;
const [pool] = variants;
const { nodes, discover, routes } = pool.properties;
const isCommon = (name) =>
  variants.every(({ properties }) => isDeepStrictEqual(properties[name], pool.properties[name]));

function chainSection(variant) {
  const { chain, nodes } = variant.properties;
  const own = only(
    variant,
    (name) => !isCommon(name) && !['chain', 'nodes', 'discover'].includes(name),
  );
  const kinds = Object.keys(nodes.items.properties.keeps.properties).map(code);
  const lead = kinds.length > 0 ? `A node's \`keeps\` takes ${kinds.join(', ')}.` : '';
  return section(`Pools with ${code(`chain: ${chain.const}`)}`, own, lead);
}

const markdown = [
  sectionOf('Top level', config, (name) => !['clients', 'health', 'pools'].includes(name)),
  sectionOf('Clients', clients),
  sectionOf('Health', health),
  section(
    'Pools',
    only(pool, (name) => isCommon(name) && name !== 'routes'),
    pools.description,
  ),
  sectionOf('Nodes', nodes),
  sectionOf('Discovery', discover, (name) => name === 'url' || !nodes.items.properties[name]),
  sectionOf('Route rules', routes),
  ...variants.map(chainSection),
].join('\n\n');

await publish(page, 'reference', { markdown });
