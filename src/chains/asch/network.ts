import { isDeepStrictEqual } from 'node:util';
import type { Clock } from '../../clock.js';
import { MAIN, type ChainFeed, type NodeClient, type NodeIdentity } from '../adapter.js';
import { field, jsonOf } from '../answer.js';
import { heightOf, notReady, text } from './answers.js';
import { isMagic, magicOf } from './magic.js';
import { SideChains, type Installed } from './side-chains.js';

/** What one node said of itself. */
export interface Member {
  /** The id of its first block, which names its network. */
  readonly genesis: string;
  readonly magic: string;
  readonly version: string | undefined;
  /** 1.3 counts blocks from 1, has no v2 routes, and calls side chains DApps. */
  readonly isLegacy: boolean;
  /** Undefined while it is starting. */
  readonly installed: Installed | undefined;
  /** How far its clock is ahead of ours, in milliseconds. */
  readonly clockOffset: number;
  readonly identifiedAt: number;
}

export interface NetworkSettings {
  readonly network: string | undefined;
  readonly magic: string | undefined;
  readonly sideChains: readonly string[] | undefined;
}

/** Far more than a node can run, since each is a process. */
const MAX_SIDE_CHAINS = 64;
/** Nodes come and go under DNS discovery. */
const FORGET_AFTER_MS = 24 * 3_600_000;

/** Identifies nodes, and keeps what those on the pool's own network have said. */
export class AschNetwork {
  /** The operator's word. Without it, no `/peer` request may reach a 1.4 node. */
  readonly configuredMagic: string | undefined;
  /** The nodes on the pool's network. A node on another has no say in anything. */
  members: readonly Member[] = [];
  /** In the order in which they were last identified. */
  private readonly byName = new Map<string, Member>();
  private readonly knownChains: SideChains;
  /** The network of the served block. */
  private servedGenesis: string | undefined;

  constructor(
    private readonly settings: NetworkSettings,
    private readonly feed: ChainFeed,
    private readonly clock: Clock,
  ) {
    const { magic, network, sideChains } = settings;
    this.configuredMagic = magic ?? (network && isMagic(network) ? network : undefined);
    this.knownChains = new SideChains(sideChains);
  }

  get sideChains(): SideChains {
    if (this.servedGenesis === undefined) this.followServedBlock();
    return this.knownChains;
  }

  member(node: string): Member | undefined {
    return this.byName.get(node);
  }

  isMember(node: string): boolean {
    const member = this.byName.get(node);
    return member !== undefined && this.belongs(member);
  }

  isLegacy(node: NodeClient): boolean {
    return this.byName.get(node.name)?.isLegacy ?? false;
  }

  sideChainPath(node: NodeClient, ledger: string): string {
    return `/api/${this.isLegacy(node) ? 'dapps' : 'chains'}/${ledger}`;
  }

  async identify(node: NodeClient): Promise<NodeIdentity> {
    const { genesis, isLegacy } = await firstBlock(node);
    const release = jsonOf(await node.get('/api/peers/version'));
    const version = text(field(release, 'version'));
    const magic = magicOf(text(field(release, 'net')), this.configuredMagic);
    const earlier = this.byName.get(node.name);
    const known = earlier?.genesis === genesis ? earlier.installed : undefined;
    const installed = (await installedChains(node, isLegacy, known)) ?? known;
    const time = heightOf(field(jsonOf(await node.get('/api/system')), 'timestamp'));

    const identifiedAt = this.clock.now();
    const clockOffset = time === undefined ? 0 : time - this.clock.wall();
    const member = { genesis, magic, version, isLegacy, installed, clockOffset, identifiedAt };
    // Nodes mostly repeat themselves, and an update reads every one of them.
    let isNews = !earlier || !isDeepStrictEqual({ ...earlier, clockOffset, identifiedAt }, member);
    this.byName.delete(node.name);
    this.byName.set(node.name, member);
    for (const [name, other] of this.byName) {
      if (identifiedAt - other.identifiedAt <= FORGET_AFTER_MS) break;
      isNews = this.byName.delete(name);
    }
    if (isNews) this.update();
    const ledgers = this.settings.sideChains ?? [...(installed?.keys() ?? [])];
    return { network: genesis, networkAliases: [magic], version, time, ledgers };
  }

  /** Takes the pool's network from the nodes that hold its served block. */
  followServedBlock(): void {
    const [holder] = this.feed.holders();
    const genesis = holder && this.byName.get(holder.name)?.genesis;
    if (genesis === undefined || genesis === this.servedGenesis) return;
    this.servedGenesis = genesis;
    this.update();
  }

  private belongs({ genesis, magic }: Member): boolean {
    const { network } = this.settings;
    const isAllowed = network === undefined || network === genesis || network === magic;
    return isAllowed && genesis === (this.servedGenesis ?? genesis);
  }

  private update(): void {
    this.members = [...this.byName.values()].filter((member) => this.belongs(member));
    const lists = this.members.flatMap(({ installed }) => installed ?? []);
    this.knownChains.update(lists, this.servedGenesis !== undefined);
  }
}

async function firstBlock(node: NodeClient): Promise<Pick<Member, 'genesis' | 'isLegacy'>> {
  let answer = await node.get('/api/blocks/get?height=0');
  const isLegacy = field(jsonOf(answer), 'error') === 'Value 0 is less than minimum 1';
  if (isLegacy) answer = await node.get('/api/blocks/get?height=1');
  const genesis = text(field(field(jsonOf(answer), 'block'), 'id'));
  if (genesis === undefined) throw notReady(answer);
  return { genesis, isLegacy };
}

async function installedChains(
  node: NodeClient,
  isLegacy: boolean,
  known: Installed | undefined,
): Promise<Installed | undefined> {
  const answer = await node.get(`/api/${isLegacy ? 'dapps' : 'chains'}/installedIds`);
  const names = field(jsonOf(answer), 'ids');
  if (!Array.isArray(names)) return undefined;
  const installed = new Map<string, string | undefined>();
  for (const name of names.slice(0, MAX_SIDE_CHAINS).map(text)) {
    if (name === undefined || name === MAIN || !/^[\w.-]+$/.test(name)) continue;
    installed.set(name, isLegacy ? name : (known?.get(name) ?? (await registrationId(node, name))));
  }
  return installed;
}

async function registrationId(node: NodeClient, name: string): Promise<string | undefined> {
  return text(field(field(jsonOf(await node.get(`/api/v2/chains/${name}`)), 'chain'), 'tid'));
}
