import type { Status } from '../../balancer/admin/status.js';
import { findNodes, systemNameService } from '../../balancer/upstream/discovery/find-nodes.js';
import { probingAdapter } from '../../balancer/upstream/recognise.js';
import type { Chain, WriteRole } from '../../src/chains/adapter.js';
import type { LoadedConfig } from '../../src/config/load-config.js';
import type { PoolConfig } from '../../src/config/pool-schema.js';
import { messageOf } from '../../src/errors.js';
import { checkLedger } from './check-ledger.js';
import { checkAgents, checkConfig, checkNodes } from './check-setup.js';
import { forgersOf, type LedgerFacts } from './examination.js';
import { Examiner } from './examine.js';
import { toSteps, type Finding, type Step } from './finding.js';

export interface LedgerSummary {
  readonly name: string;
  readonly forgers: readonly string[];
  readonly nodes: readonly { name: string; height: number | null; role: WriteRole | null }[];
}

export interface PoolSummary {
  readonly name: string;
  readonly chain: string;
  readonly watchedMs: number;
  readonly ledgers: readonly LedgerSummary[];
}

export interface Diagnosis {
  /** No step is a problem. There may be warnings. */
  readonly healthy: boolean;
  readonly pools: readonly PoolSummary[];
  /** What to do, in order. */
  readonly steps: readonly Step[];
}

interface Options {
  /** The longest time to watch, in milliseconds. The default suits the chain. */
  readonly watch?: number;
  /** That of the balancer, if it runs. */
  readonly status?: Status;
}

export async function diagnose(config: LoadedConfig, options: Options = {}): Promise<Diagnosis> {
  const results = await Promise.all(
    Object.entries(config.pools).map(([name, pool]) => diagnosePool(name, pool, config, options)),
  );
  const steps = results.flatMap((result) => result.steps);
  return {
    healthy: steps.every(({ severity }) => severity !== 'problem'),
    pools: results.map(({ summary }) => summary),
    steps,
  };
}

async function diagnosePool(
  name: string,
  pool: PoolConfig,
  config: LoadedConfig,
  { watch, status }: Options,
): Promise<{ summary: PoolSummary; steps: Step[] }> {
  const findings: Finding[] = [];
  const nodes = [...pool.nodes];
  try {
    if (pool.discover) nodes.push(...(await findNodes(pool.discover, systemNameService)));
  } catch (error) {
    const message = `DNS gave no nodes (${messageOf(error)}).`;
    findings.push({ check: 'down', nodes: [], message, advice: 'Check the host in discover.url.' });
  }

  const { blockTime, network } = pool;
  const chain = config.chains[pool.chain] as Chain;
  const adapter = probingAdapter(chain, { blockTime, routes: [], network, options: pool });
  const seen = await new Examiner(pool, nodes, adapter).examine(watch);
  const running = status?.pools.find((other) => other.name === name);
  findings.push(
    ...checkConfig(pool, seen),
    ...checkNodes(seen),
    ...seen.ledgers.flatMap((ledger) => checkLedger(ledger, { seen, adapter, blockTime })),
    ...checkAgents(seen, config.agents.listen, running),
  );
  const ledgers = seen.ledgers.map(summarise);
  return {
    summary: { name, chain: pool.chain, watchedMs: Math.round(seen.watched), ledgers },
    steps: toSteps(name, findings),
  };
}

function summarise(ledger: LedgerFacts): LedgerSummary {
  return {
    name: ledger.name,
    forgers: forgersOf(ledger).map(({ node }) => node),
    nodes: ledger.copies.map(({ node, last, role, failure }) => ({
      name: node,
      height: failure ? null : (last?.height ?? null),
      role: failure ? null : (role ?? null),
    })),
  };
}
