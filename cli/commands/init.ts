import { randomBytes } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Command } from 'commander';
import { recognise, type Recognised } from '../../balancer/upstream/recognise.js';
import { builtFile } from '../../src/built-file.js';
import { chains } from '../../src/chains/registry.js';
import { parseConfig } from '../../src/config/load-config.js';
import { nodeSchema, type NodeConfig } from '../../src/config/pool-schema.js';
import { starterConfig } from '../../src/config/starter-config.js';
import { UserError } from '../../src/errors.js';
import { diagnose } from '../doctor/diagnose.js';
import { twinOfNode } from '../doctor/examination.js';
import { announceWatch, formatDiagnosis, watchOption } from '../doctor/report.js';
import { repeated } from '../flag-values.js';
import { parseNodes } from '../node-arguments.js';

interface Options {
  readonly config: string;
  readonly cookieFile?: readonly string[];
  readonly watch?: number;
  readonly json?: boolean;
}

/** A node that was not recognised has only a problem. */
type Probed = { readonly name: string; readonly problem?: string } & Partial<Recognised>;

export function register(program: Command): void {
  program
    .command('init')
    .description('recognise the chain of some nodes, write a config, and check the fleet')
    .argument('<url...>', 'a node, as URL or NAME=URL')
    .option('-c, --config <file>', 'the file to write', 'chainvane.yaml')
    .option('--cookie-file <name=file>', "a node's cookie file; may be repeated", repeated)
    .addOption(watchOption())
    .option('--json', 'print JSON')
    .action(init);
}

async function init(texts: string[], options: Options): Promise<void> {
  const { config: file, cookieFile = [], watch, json } = options;
  if (existsSync(file)) {
    throw new UserError(`${file} exists, and is never overwritten. Name another with --config`);
  }
  const nodes = parseNodes(texts).map(toNodeConfig);
  for (const text of cookieFile) giveCookieFile(text, nodes);
  for (const node of nodes) {
    const twin = twinOfNode(node, nodes);
    if (twin)
      throw new UserError(`${twin} and ${node.name} have the same URL: give each node once`);
  }
  const probed = await Promise.all(nodes.map(probe));
  const report = probed.map(describe).join('\n');
  const { chain, network } = agreement(probed, report);
  const text = starterConfig({
    chain,
    network,
    nodes,
    chainKeys: Object.keys(chains[chain]?.options ?? {}),
    agentToken: randomBytes(24).toString('base64url'),
    schemaUrl: pathToFileURL(builtFile('chainvane.schema.json')).href,
  });
  const config = parseConfig(text, { file });
  writeFileSync(file, text, { flag: 'wx', mode: 0o600 });

  if (!json) console.log(`${report}\n\nWrote ${file}.\n`);
  announceWatch();
  const doctor = await diagnose(config, { watch });
  const advice = [
    'Start the balancer:',
    `  chainvane serve --config ${file}`,
    "On each node's host, with the file's agents.token in CHAINVANE_AGENT_TOKEN:",
    '  chainvane agent --balancer ws://BALANCER:8082 --node NAME',
  ];
  console.log(
    json
      ? JSON.stringify({ file, chain, network, nodes: probed, doctor })
      : [formatDiagnosis(doctor), '', ...advice].join('\n'),
  );
}

function toNodeConfig({ name, url }: { name: string; url: string }, index: number): NodeConfig {
  const { data, error } = nodeSchema.safeParse({ name, url });
  if (data) return { ...data, keeps: {} };
  // The URL is not quoted, since it may hold a key.
  throw new UserError(
    `node ${index + 1}: ${error.issues.map(({ message }) => message).join('; ')}`,
  );
}

/** `text` is NAME=FILE. With one node, the file is enough. */
function giveCookieFile(text: string, nodes: readonly NodeConfig[]): void {
  const node = nodes.find(({ name }) => text.startsWith(`${name}=`));
  const owner = node ?? (nodes.length === 1 ? nodes[0] : undefined);
  if (!owner) {
    const names = nodes.map(({ name }) => name).join(', ');
    throw new UserError(`--cookie-file takes NAME=FILE, where NAME is one of ${names}`);
  }
  owner.cookieFile = resolve(node ? text.slice(node.name.length + 1) : text);
}

async function probe(node: NodeConfig): Promise<Probed> {
  const { name } = node;
  const found = await recognise(node, chains);
  if (typeof found === 'string') return { name, problem: found };
  // What a node reports goes to a terminal and into the config, where "${NAME}" would be filled in.
  const plain = (text?: string): string | undefined =>
    text !== undefined && /^[\w .:/+-]{1,100}$/.test(text) ? text : undefined;
  const { chain, height, network, version } = found;
  return { name, chain, height, network: plain(network), version: plain(version) };
}

function describe({ name, problem, chain, version, network, height }: Probed): string {
  if (chain === undefined) return `${name}: not recognised (${problem ?? ''})`;
  const place = height === undefined ? 'syncing' : `height ${height}`;
  const facts = [chain, version && `version ${version}`, network && `network ${network}`, place];
  return `${name}: ${facts.filter(Boolean).join(', ')}`;
}

/** The one chain and network of the nodes that answered. The rest may just be down for now. */
function agreement(probed: Probed[], report: string): { chain: string; network?: string } {
  const distinct = (key: 'chain' | 'network'): string[] => [
    ...new Set(probed.flatMap((node) => node[key] ?? [])),
  ];
  const [chain, otherChain] = distinct('chain');
  const [network, otherNetwork] = distinct('network');
  if (chain === undefined) {
    throw new UserError(
      `no node was recognised, so nothing was written. Check the URLs. A chain with no adapter of its own is described in a config by hand.\n${report}`,
    );
  }
  if (otherChain ?? otherNetwork) {
    throw new UserError(
      `the nodes of a pool must share one chain and network, so nothing was written.\n${report}`,
    );
  }
  return { chain, network };
}
