import type { Clock } from '../../../clock.js';
import type { ChainFeed, Head } from '../../adapter.js';
import { field } from '../../answer.js';
import { itemsOf, membersOf, objectText, stringOf, valueOf, withMember } from '../json-text.js';
import { codes, RpcError } from '../rpc-request.js';
import { askPool, BlockFollower, type BlockReader } from './block-follower.js';
import {
  LOG_FILTER_ADVICE,
  logFilterSchema,
  matches,
  type Log,
  type LogFilter,
} from './log-filter.js';
import { PendingPoller } from './pending-poller.js';
import { Topic, type Source } from './topic.js';

/** Takes the JSON text of one notification's result. */
type Notify = (text: string) => void;

interface LogSubscriber {
  readonly notify: Notify;
  readonly filter: LogFilter;
  /** How many blocks had been announced before it came. It is not told when those are removed. */
  readonly since: number;
}

interface BlockLogs {
  readonly logs: readonly Log[];
  serial: number;
}

const BODY_KEYS = new Set(['transactions', 'uncles', 'withdrawals', 'size', 'totalDifficulty']);

/** All that the clients of one pool can subscribe to. */
export class Topics {
  private readonly heads = new Topic<Notify>(() =>
    this.follow({
      read: (_, block) => headerOf(block),
      added: (header) => tell(this.heads, header),
    }),
  );
  private readonly logs = new Topic<LogSubscriber>(() =>
    this.follow<BlockLogs>({
      read: (head) => this.readLogs(head),
      added: (block) => {
        block.serial = ++this.blocksAnnounced;
        this.announceLogs(block);
      },
      removed: ({ logs, serial }) => this.announceLogs({ logs: logs.map(asRemoved), serial }),
    }),
  );
  private readonly pendingHashes = this.pendingTopic(false);
  private readonly pendingTransactions = this.pendingTopic(true);
  private blocksAnnounced = 0;

  constructor(
    private readonly feed: ChainFeed,
    private readonly clock: Clock,
    private readonly depth: number,
  ) {}

  subscribe([name, option = 'null']: readonly string[], notify: Notify): Source | RpcError {
    switch (stringOf(name)) {
      case 'newHeads':
        return this.heads.join(notify);
      case 'newPendingTransactions':
        return (option === 'true' ? this.pendingTransactions : this.pendingHashes).join(notify);
      case 'logs': {
        const { success, data: filter } = logFilterSchema.safeParse(valueOf(option));
        if (!success) return new RpcError(codes.invalidParams, LOG_FILTER_ADVICE);
        return this.logs.join({ notify, filter, since: this.blocksAnnounced });
      }
      default:
        return new RpcError(
          codes.invalidParams,
          'Subscribe to newHeads, logs or newPendingTransactions',
        );
    }
  }

  private follow<Content>(reader: BlockReader<Content>): Source {
    return new BlockFollower(this.feed, this.clock, this.depth, reader);
  }

  private pendingTopic(isFull: boolean): Topic<Notify> {
    const topic: Topic<Notify> = new Topic(
      () => new PendingPoller(this.feed, this.clock, isFull, (text) => tell(topic, text)),
    );
    return topic;
  }

  /** Asks by hash, so that the logs cannot be those of a rival block. */
  private async readLogs({ id }: Head): Promise<BlockLogs | undefined> {
    const texts = itemsOf((await askPool(this.feed, 'eth_getLogs', [{ blockHash: id }])) ?? '');
    return texts && { logs: texts.map(toLog), serial: 0 };
  }

  private announceLogs({ logs, serial }: BlockLogs): void {
    for (const { notify, filter, since } of this.logs.subscribers) {
      if (serial <= since) continue;
      for (const log of logs) if (matches(filter, log)) notify(log.text);
    }
  }
}

function tell(topic: Topic<Notify>, text: string): void {
  for (const notify of topic.subscribers) notify(text);
}

function headerOf(block: string): string {
  return objectText(membersOf(block)?.filter(({ key }) => !BODY_KEYS.has(key)) ?? []);
}

function toLog(text: string): Log {
  const log = valueOf(text);
  const topics = field(log, 'topics');
  const lower = (hex: unknown): string => String(hex).toLowerCase();
  return {
    address: lower(field(log, 'address')),
    topics: Array.isArray(topics) ? topics.map(lower) : [],
    text,
  };
}

function asRemoved(log: Log): Log {
  return { ...log, text: withMember(log.text, 'removed', 'true') };
}
