export interface SideChain {
  /** The ledger's name, which nodes also accept in a URL. */
  readonly name: string;
  /** Every prefix that reaches it, in lower case. The first is the one that the docs use. */
  readonly prefixes: readonly string[];
}

/** The side chains on one node: each one's name, and its registration id once that is known. */
export type Installed = ReadonlyMap<string, string | undefined>;

/** The side chains of a pool, under all their spellings. */
export class SideChains {
  /** Whether a name that is not here can be said not to exist. */
  settled = false;
  private byAlias = new Map<string, SideChain>();
  private defaultName: string | undefined;

  constructor(private readonly configured: readonly string[] | undefined) {
    this.update([], false);
  }

  find(alias: string): SideChain | undefined {
    return this.byAlias.get(alias);
  }

  /** Takes each node's list. Until the pool's network is known, some may be of another. */
  update(lists: readonly Installed[], isNetworkKnown: boolean): void {
    const { configured } = this;
    const chains = new Map(configured?.map((name) => [name, { ids: new Set([name]), nodes: 0 }]));
    for (const [installed, id = installed] of lists.flatMap((list) => [...list])) {
      const name = configured ? configured.find((one) => [installed, id].includes(one)) : installed;
      if (name === undefined) continue;
      const chain = chains.get(name) ?? { ids: new Set([name]), nodes: 0 };
      chains.set(name, { ids: chain.ids.add(installed).add(id), nodes: chain.nodes + 1 });
    }
    this.settled = configured !== undefined || (isNetworkKnown && lists.length > 0);

    // Nodes may disagree on which chain is `default`, so the pool fixes it for all of them: the
    // first that is configured, else the one that most nodes run. It stays while it is installed.
    const [commonest] = [...chains].sort(([a, x], [b, y]) => y.nodes - x.nodes || (a < b ? -1 : 1));
    if (this.defaultName === undefined || !chains.has(this.defaultName)) {
      this.defaultName = configured?.[0] ?? (this.settled ? commonest?.[0] : undefined);
    }
    this.byAlias = new Map();
    for (const [name, { ids }] of chains) {
      const aliases = [...ids].map((alias) => alias.toLowerCase());
      if (name === this.defaultName) aliases.push('default');
      const prefixes = aliases.flatMap((alias) => [`/api/chains/${alias}`, `/api/dapps/${alias}`]);
      for (const alias of aliases) this.byAlias.set(alias, { name, prefixes });
    }
  }
}
