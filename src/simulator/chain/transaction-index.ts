export interface Transaction {
  readonly id: string;
  /** The block that holds it, or will. */
  readonly height: number;
  readonly type: number;
  readonly timestamp: number;
  readonly senderId: string;
  readonly senderPublicKey: string;
  readonly signature: string;
  readonly message: string;
  readonly args: readonly unknown[];
}

/** A transaction that no block is due to hold yet. */
export type Submitted = Omit<Transaction, 'height'>;

/** A ledger's transactions, indexed so that a read does not slow down as a long run adds more. */
export class TransactionIndex {
  private readonly byId = new Map<string, Transaction>();
  private readonly byHeight = new Map<unknown, Transaction[]>();
  private readonly byArgument = new Map<unknown, Transaction[]>();

  get(id: string): Transaction | undefined {
    return this.byId.get(id);
  }

  all(): Transaction[] {
    return [...this.byId.values()];
  }

  at(height: number): readonly Transaction[] {
    return this.byHeight.get(height) ?? [];
  }

  /** Those with this among their arguments, such as a patient or a recipient. */
  naming(argument: string): readonly Transaction[] {
    return this.byArgument.get(argument) ?? [];
  }

  add(transaction: Transaction): void {
    if (this.byId.has(transaction.id)) return;
    this.byId.set(transaction.id, transaction);
    append(this.byHeight, transaction.height, transaction);
    for (const argument of new Set(transaction.args))
      append(this.byArgument, argument, transaction);
  }

  drop(isDropped: (transaction: Transaction) => boolean): void {
    const kept = this.all().filter((transaction) => !isDropped(transaction));
    for (const index of [this.byId, this.byHeight, this.byArgument]) index.clear();
    for (const transaction of kept) this.add(transaction);
  }
}

function append(index: Map<unknown, Transaction[]>, key: unknown, transaction: Transaction): void {
  const list = index.get(key);
  if (list) list.push(transaction);
  else index.set(key, [transaction]);
}
