import { msPerEpochUnit } from '../../epoch.js';
import {
  NodeNotReady,
  type Capability,
  type Head,
  type NodeClient,
  type NodeIdentity,
} from '../adapter.js';
import { jsonOf, type Answer } from '../answer.js';
import { oldestKept } from '../oldest-kept.js';
import { toHeight } from '../to-height.js';
import type { RestOptions } from './options.js';
import { fits, textAt, valueAt } from './read-answer.js';

/** Asks a node what the config says to ask. */
export class RestProber {
  constructor(private readonly options: RestOptions) {}

  async identify(node: NodeClient): Promise<NodeIdentity> {
    const { network, version } = this.options.probes;
    const identity = {
      network: network && textAt(jsonOf(await node.get(network.path)), network.field),
      version: version && textAt(jsonOf(await node.get(version.path)), version.field),
    };
    if (network && identity.network === undefined) {
      throw new NodeNotReady('down', `gives no ${network.field.join('.')}: check probes.network`);
    }
    return identity;
  }

  async head(node: NodeClient, known?: Head): Promise<Head> {
    const { head, syncing } = this.options.probes;
    const answer = await node.get(head.path);
    const json = jsonOf(answer);
    if (syncing && !known) {
      const status = syncing.path === head.path ? json : jsonOf(await node.get(syncing.path));
      if (valueAt(status, syncing.field) === true) {
        throw new NodeNotReady('syncing', 'says that it is syncing');
      }
    }
    const height = toHeight(textAt(json, head.height));
    if (height === undefined) throw lacks(answer, head.height, 'probes.head');
    const id = textAt(json, head.id);
    if (id === undefined) throw lacks(answer, head.id, 'probes.head');
    return {
      height,
      id,
      parentId: textAt(json, head.parentId),
      time: toTime(textAt(json, head.time)),
      finalHeight: toHeight(textAt(json, head.finalHeight)),
    };
  }

  async blockId(node: NodeClient, height: number): Promise<string | undefined> {
    const { probes, notFound, pruned } = this.options;
    const answer = await node.get(probes.blockId.path.replaceAll('{height}', String(height)));
    const id = textAt(jsonOf(answer), probes.blockId.field);
    if (id !== undefined || fits(notFound, answer) || fits(pruned, answer)) return id;
    throw lacks(answer, probes.blockId.field, 'probes.blockId');
  }

  /** The config describes no pool, so a transaction that is in no block may always be in one. */
  async find(node: NodeClient, id: string): Promise<number | 'pending'> {
    const { transaction } = this.options.probes;
    if (!transaction) return 'pending';
    const answer = await node.get(transaction.path.replaceAll('{id}', encodeURIComponent(id)));
    if (answer.status !== 200 || fits(this.options.notFound, answer)) return 'pending';
    if (!transaction.height) return (await this.head(node)).height;
    const height = toHeight(textAt(jsonOf(answer), transaction.height)) ?? 0;
    return height > 0 ? height : 'pending';
  }

  /** Finds the oldest block, or state, that a node keeps. */
  async check(
    node: NodeClient,
    { kind, name }: Capability,
    head: Head,
  ): Promise<number | undefined> {
    if (kind !== 'history') return undefined;
    return oldestKept(head.height, async (height) => {
      const isKept =
        name === 'state'
          ? await this.hasState(node, height)
          : (await this.blockId(node, height)) !== undefined;
      return isKept ? 'kept' : 'gone';
    });
  }

  private async hasState(node: NodeClient, height: number): Promise<boolean> {
    const { probes, heightHeaders, notFound, pruned } = this.options;
    if (!probes.state || !heightHeaders.request) return false;
    const answer = await node.get(probes.state.path, { [heightHeaders.request]: String(height) });
    if (fits(notFound, answer) || fits(pruned, answer)) return false;
    if (answer.status === 200) return true;
    throw new Error(`answers probes.state with HTTP ${answer.status}`);
  }
}

function lacks({ status }: Answer, place: readonly string[], key: string): NodeNotReady {
  const reason = `answers ${key} with HTTP ${status} and no ${place.join('.')}`;
  return new NodeNotReady(status === 200 ? 'booting' : 'down', reason);
}

function toTime(text = ''): number | undefined {
  const count = toHeight(text);
  if (count === undefined) return Date.parse(text) || undefined;
  return count * msPerEpochUnit(count);
}
