import type { WriteLookup } from '../../../src/chains/adapter.js';
import type { PoolConfig } from '../../../src/config/pool-schema.js';
import type { Ledger } from '../../consensus/ledger.js';
import type { Replica } from '../../consensus/replica.js';
import { writersFor } from '../balance/select.js';
import type { TrackedWrite } from './tracked-write.js';

/** The served block that holds a write, `held` in a pool or a later block, or else `missing`. */
export type Whereabouts = number | 'held' | 'missing';

const MOST_WRITERS_ASKED = 4;
const TRIES_AT_A_BLOCK = 3;

/** Asks one ledger's nodes where writes are. A node that fails to answer has said nothing. */
export class WriteFinder {
  private turn = 0;

  constructor(
    private readonly ledger: Ledger,
    private readonly host: { readonly config: PoolConfig },
  ) {}

  /** The writes that are in a served block, of those that `followed` knows by id. */
  async inBlock(
    height: number,
    followed: (id: string) => TrackedWrite | undefined,
  ): Promise<TrackedWrite[]> {
    for (let tries = 0; tries < TRIES_AT_A_BLOCK; tries++) {
      const witness = this.witness();
      if (!witness) break;
      const isServed = this.vouchFor(witness);
      const reading = this.lookup?.transactionsIn?.(witness.node.link, this.ledger.name, height);
      const found = (await reading?.catch(() => undefined))?.flatMap((id) => followed(id) ?? []);
      if (found && (found.length === 0 || (await isServed(height)))) return found;
    }
    return [];
  }

  /** What one node that holds the served block says. */
  async onServedBranch(write: TrackedWrite): Promise<Whereabouts> {
    const witness = this.witness();
    return witness ? this.at(witness, write) : 'held';
  }

  /** It is `missing` only if it is neither in a block nor with a node that could get it into one. */
  async anywhere(write: TrackedWrite): Promise<Whereabouts> {
    const writers = writersFor(this.host.config, this.ledger).filter(({ height }) => height >= 0);
    // Any relay may pass it on, and the one that took it knows best.
    const taker = writers.find(({ node }) => node.name === write.taker);
    const isRelayed = writers.every(({ writeRole }) => writeRole === 'relay');
    const keepers = isRelayed && taker ? [taker] : writers.slice(0, MOST_WRITERS_ASKED);
    const witness = this.witness();
    if (witness && !keepers.includes(witness)) {
      const found = await this.at(witness, write);
      if (typeof found === 'number') return found;
    }
    for (const keeper of keepers) {
      const found = await this.at(keeper, write);
      if (found !== 'missing') return found;
    }
    return keepers.length > 0 ? 'missing' : 'held';
  }

  /** Another relay that lacks the write, since one that is cut off from its peers holds it for ever. */
  async relayWithout(write: TrackedWrite): Promise<Replica | undefined> {
    const { ledger } = this;
    const taker = ledger.replicas.find(({ node }) => node.name === write.taker);
    if (taker?.writeRole !== 'relay') return undefined;
    const others = writersFor(this.host.config, ledger).filter(
      (it) => it !== taker && !it.node.isThirdParty && ledger.view.holders.includes(it),
    );
    const other = others[write.resends % others.length];
    return other && (await this.at(other, write)) === 'missing' ? other : undefined;
  }

  private get lookup(): WriteLookup | undefined {
    return this.ledger.adapter.writes;
  }

  /** A node that holds the served block, and costs no fee if there is one. */
  private witness(): Replica | undefined {
    const { holders } = this.ledger.view;
    const own = holders.filter(({ node }) => !node.isThirdParty);
    const choice = own.length > 0 ? own : holders;
    return choice[this.turn++ % choice.length];
  }

  private async at(replica: Replica, write: TrackedWrite): Promise<Whereabouts> {
    const { lookup, ledger } = this;
    if (!lookup) return 'held';
    const { height } = ledger.view;
    const isServed = this.vouchFor(replica);
    const finding = lookup.find(replica.node.link, ledger.name, write.id);
    const found = await finding.catch(() => 'pending' as const);
    if (found === undefined) return 'missing';
    return found !== 'pending' && found <= height && (await isServed(found)) ? found : 'held';
  }

  /** Gives a check, for after the node has answered, that it spoke from the served branch. */
  private vouchFor(replica: Replica): (height: number) => Promise<boolean> {
    const { ledger } = this;
    const { epoch } = ledger.view;
    const branch = replica.tip?.ids;
    return async (height) => {
      const isCurrent = await new Promise<boolean>((done) => ledger.pollers.probe(replica, done));
      const isUnmoved = replica.tip?.ids === branch && ledger.view.epoch === epoch;
      return isCurrent && isUnmoved && replica.snapshot.verifiedTo >= height;
    };
  }
}
