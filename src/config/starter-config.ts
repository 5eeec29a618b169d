import { DEFAULT_FORECASTER } from '../forecast/model.js';
import { MODEL_NAMES } from '../forecast/registry.js';
import { DETECTORS, NO_FORECASTER } from '../health/registry.js';

export interface Starter {
  readonly chain: string;
  /** The config keys that only this chain has. */
  readonly chainKeys: readonly string[];
  readonly network: string | undefined;
  readonly nodes: readonly { name: string; url: string; cookieFile?: string }[];
  readonly agentToken: string;
  readonly schemaUrl: string;
}

/** JSON strings are YAML strings, so nothing that a node reports can become a key. */
const quote = (text: string): string => JSON.stringify(text);

/** A commented config that runs as it is. */
export function starterConfig(starter: Starter): string {
  const { chain, chainKeys, network, nodes, agentToken, schemaUrl } = starter;
  const nodeLines = nodes.map(({ name, url, cookieFile }) => {
    const cookie = cookieFile === undefined ? '' : `, cookieFile: ${quote(cookieFile)}`;
    return `      - { name: ${quote(name)}, url: ${quote(url)}${cookie} }`;
  });
  return `# yaml-language-server: $schema=${schemaUrl}
# This file holds a secret. To keep one out of it, write "\${NAME}" and set that variable.
# A running balancer reloads it when it is saved.

# Where clients connect. Before opening this to a network, set "clients" and "tls".
listen: 127.0.0.1:8080

# The dashboard, status and metrics. Off loopback, it needs a token.
admin:
  listen: 127.0.0.1:8081

# Where agents report their hosts' load. Agents on other hosts need an address that they can reach.
agents:
  listen: 127.0.0.1:8082
  # Give this to each agent in CHAINVANE_AGENT_TOKEN.
  token: ${quote(agentToken)}

# Served heights, load history and trained models.
dataDir: ./chainvane-data

pools:
  # A lone pool is served at /.
  main:
    # This chain also has these optional keys: ${chainKeys.join(', ')}.
    chain: ${chain}
    # Nodes on any other network never serve.
    ${network === undefined ? '# network:' : `network: ${quote(network)}`}
    # The balancer measures the block time, and finds which of these nodes should take writes.
    nodes:
${nodeLines.join('\n')}

health:
  # One of ${[...MODEL_NAMES, NO_FORECASTER].join(', ')}, or a module's path.
  forecaster: ${DEFAULT_FORECASTER}
  # These take traffic from sick nodes: ${[...Object.keys(DETECTORS), 'paths of your own modules'].join(', or ')}.
  detectors: []

# With clients listed, all other callers are refused.
# clients:
#   - { name: my-app, key: "\${MY_APP_KEY}" }
`;
}
