import { createHash } from 'node:crypto';

export interface TokenConfig {
  readonly shared?: string | undefined;
  readonly perNode: ReadonlyMap<string, string>;
}

/** Only digests are compared, so the time that a comparison takes says nothing of a token. */
export function digestOf(token: string): string {
  return createHash('sha256').update(token).digest('base64');
}

/** Who may speak for which node. A node with a token of its own does not take the shared one. */
export class AgentTokens {
  private readonly byNode = new Map<string, string | undefined>();
  private readonly known: Set<string>;

  constructor(nodes: readonly string[], { shared, perNode }: TokenConfig) {
    this.known = new Set([shared, ...perNode.values()].flatMap((t) => (t ? digestOf(t) : [])));
    for (const node of nodes) {
      const token = perNode.get(node) ?? shared;
      this.byNode.set(node, token && digestOf(token));
    }
  }

  get nodes(): string[] {
    return [...this.byNode.keys()];
  }

  hasNode(node: string): boolean {
    return this.byNode.has(node);
  }

  knows(digest: string): boolean {
    return this.known.has(digest);
  }

  allows(digest: string, node: string): boolean {
    return this.byNode.get(node) === digest;
  }
}
