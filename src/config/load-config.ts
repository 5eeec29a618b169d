import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { isMap, isNode, isScalar, LineCounter, parseDocument, visit, type Document } from 'yaml';
import type { Chain } from '../chains/adapter.js';
import { chains as builtInChains } from '../chains/registry.js';
import { messageOf, UserError } from '../errors.js';
import { crossCheck, type ConfigProblem } from './cross-checks.js';
import { explainIssue } from './explain-issue.js';
import { configSchema, type Config } from './schema.js';

const MAX_FILE_BYTES = 4 * 2 ** 20;

/** These may be left empty. An empty `clients`, `allow` or `token` must not open any door. */
const SECTIONS = new Set([
  'admin',
  'agents',
  'health',
  'limits',
  'cors',
  'timeouts',
  'routes',
  'detectors',
]);

/** YAML would read a name such as 007 or 5e12 as a number, and change its spelling. */
const NAMING_KEYS = new Set(['name', 'network', 'magic']);
/** Taken as text, these would make a key that anyone can guess. */
const SHELL_VARIABLE = /^\$[A-Z_][A-Z\d_]*$|\$\{\w*[^\w}]/;

export interface LoadedConfig extends Config {
  /** The folder that relative paths start from. */
  readonly baseDir: string;
  readonly chains: Readonly<Record<string, Chain>>;
}

interface ParseOptions {
  /** Named in errors, and the base of relative paths. */
  readonly file: string;
  readonly env?: NodeJS.ProcessEnv;
  readonly chains?: Readonly<Record<string, Chain>>;
}

export function loadConfig(file: string): LoadedConfig {
  if (!existsSync(file)) throw new UserError(`${file}: no such file`);
  if (statSync(file).size > MAX_FILE_BYTES) throw new UserError(`${file}: is over the 4 MB limit`);
  return parseConfig(legacyHookDecode(readFileSync(file)), { file });
}

/** Throws a `UserError` with the file, line and key of each problem. */
export function parseConfig(text: string, options: ParseOptions): LoadedConfig {
  const { file, env = process.env, chains = builtInChains } = options;
  const lineCounter = new LineCounter();
  // Pretty errors would quote the line, which may hold a secret.
  const document = parseDocument(text.replace(/\r\n?/g, '\n'), {
    lineCounter,
    prettyErrors: false,
    merge: true,
  });
  const at = (offset: number): string => `${file}:${lineCounter.linePos(offset).line}`;
  const failure = (problems: ConfigProblem[]): UserError => {
    const lines = problems.map(({ path, message }) => {
      const key = path.length > 0 ? path.join('.') : 'the config';
      return `${at(offsetOf(document, path))}: ${key}: ${message}`;
    });
    return new UserError(lines.join('\n'));
  };

  const [syntaxError] = document.errors;
  if (syntaxError) {
    throw new UserError(`${at(syntaxError.pos[0])}: ${syntaxError.message}.${syntaxAdvice(text)}`);
  }
  fillInVariables(document, env, at);

  const input = toPlainValue(document, file);
  const schema = configSchema(chains);
  const result = schema.safeParse(input);
  if (!result.success) {
    throw failure(result.error.issues.flatMap((issue) => explainIssue(issue, schema, input)));
  }
  const config = { ...result.data, baseDir: dirname(resolve(file)), chains };
  const problems = [...crossCheck(config), ...resolvePaths(config)];
  if (problems.length > 0) throw failure(problems);
  return config;
}

function syntaxAdvice(text: string): string {
  if (text.includes('\u00a0')) return ' Replace its no-break spaces with plain ones.';
  return text.includes('${') ? ' Check its indentation, and quote any "${NAME}".' : '';
}

function toPlainValue(document: Document, file: string): unknown {
  try {
    return document.toJS() ?? {};
  } catch (error) {
    throw new UserError(`${file}: ${messageOf(error)}`);
  }
}

/** Done after parsing, so that a variable's value stays text and cannot add keys. */
function fillInVariables(
  document: Document,
  env: NodeJS.ProcessEnv,
  at: (offset: number) => string,
): void {
  visit(document, {
    Pair(_, pair) {
      const { key, value } = pair;
      if (NAMING_KEYS.has(String(key)) && isScalar(value) && typeof value.value === 'number') {
        // A chain id may be meant in hexadecimal.
        if (!value.source?.startsWith('0x')) value.value = value.source;
      }
      const isEmpty = isScalar(value) && value.value === null;
      return isEmpty && SECTIONS.has(String(key)) ? visit.REMOVE : undefined;
    },
    Scalar(_, scalar) {
      if (typeof scalar.value !== 'string') return;
      const place = at(scalar.range?.[0] ?? 0);
      if (scalar.value.includes('\ufffd')) throw new UserError(`${place}: save the file as UTF-8`);
      if (SHELL_VARIABLE.test(scalar.value)) {
        throw new UserError(`${place}: write a variable as "\${NAME}", with no default`);
      }
      scalar.value = scalar.value.replace(/\$\{(\w+)\}/g, (_, variable: string) => {
        const value = env[variable];
        if (value !== undefined) return value;
        throw new UserError(`${place}: ${variable} is not set: export it, or write the value here`);
      });
    },
  });
}

/** Where the key at `path` is written, or else its nearest parent. */
function offsetOf(document: Document, path: readonly PropertyKey[]): number {
  if (path.length === 0) return 0;
  const parentPath = path.slice(0, -1);
  const parent = document.getIn(parentPath, true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))?.key
    : document.getIn(path, true);
  return (isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(document, parentPath);
}

/** Makes paths absolute, and reports the files that must exist and do not. */
function* resolvePaths(config: Config & { baseDir: string }): Generator<ConfigProblem> {
  config.dataDir = resolve(config.baseDir, config.dataDir);
  if (config.audit) config.audit.file = resolve(config.baseDir, config.audit.file);

  const groups: [PropertyKey[], Record<string, string | undefined> | undefined][] = [
    [[], config.tls],
    [['admin'], config.admin.tls],
    [['agents'], config.agents.tls],
  ];
  for (const [name, pool] of Object.entries(config.pools)) {
    for (const node of [...pool.nodes, pool.discover?.node]) {
      // It exists only while its node runs.
      if (node?.cookieFile) node.cookieFile = resolve(config.baseDir, node.cookieFile);
    }
    groups.push([['pools', name, 'discover'], pool.discover?.node.tls]);
    pool.nodes.forEach((node, index) => groups.push([['pools', name, 'nodes', index], node.tls]));
  }
  for (const [path, files = {}] of groups) {
    for (const [key, written = ''] of Object.entries(files)) {
      const file = (files[key] = resolve(config.baseDir, written));
      if (!existsSync(file))
        yield { path: [...path, 'tls', key], message: `no such file: ${file}` };
    }
  }
}
