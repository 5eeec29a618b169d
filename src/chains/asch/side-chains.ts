export interface SideChain {
  /** The ledger's name, which nodes also accept in a URL. */
  readonly name: string;
  /** Every prefix that reaches it, in lower case. The first is the one that the docs use. */
  readonly prefixes: readonly string[];
}

/** Far more than a node can run, since each is a process. It bounds what a wrong node can add. */
const MAX_DISCOVERED = 64;

/** The side chains of a pool, under all their spellings. */
export class SideChains {
  /** 1.3 calls them DApps. Learnt from the nodes. */
  family: 'chains' | 'dapps' = 'chains';
  /** Whether a name that is not here can be said not to exist. */
  settled: boolean;
  private readonly aliases = new Map<string, Set<string>>();
  private byAlias = new Map<string, SideChain>();

  constructor(private readonly configured: readonly string[] | undefined) {
    this.settled = configured !== undefined;
    for (const name of configured ?? []) this.learn(name);
  }

  get names(): string[] {
    return [...this.aliases.keys()];
  }

  find(alias: string): SideChain | undefined {
    return this.byAlias.get(alias);
  }

  /** Notes that `installed` exists, and that its registration `id` names it too. */
  learn(installed: string, id = installed): void {
    const name = this.configured
      ? this.configured.find((wanted) => wanted === installed || wanted === id)
      : installed;
    if (name === undefined || name === 'main') return;
    if (!this.aliases.has(name) && this.aliases.size >= MAX_DISCOVERED) return;
    this.aliases.set(name, new Set([name, installed, id, ...(this.aliases.get(name) ?? [])]));
    this.index();
  }

  private index(): void {
    // Nodes may disagree on which chain is `default`, so the pool fixes it for all of them.
    const [first] = this.configured ?? this.names.sort();
    this.byAlias = new Map();
    for (const [name, known] of this.aliases) {
      const aliases = [...known].map((alias) => alias.toLowerCase());
      if (name === first) aliases.push('default');
      const prefixes = aliases.flatMap((alias) => [`/api/chains/${alias}`, `/api/dapps/${alias}`]);
      for (const alias of aliases) this.byAlias.set(alias, { name, prefixes });
    }
  }
}
