/** A map that makes each value when it is first asked for. */
export class Filled<Value> extends Map<string, Value> {
  constructor(private readonly create: () => Value) {
    super();
  }

  of(key: string): Value {
    let value = this.get(key);
    if (value === undefined) this.set(key, (value = this.create()));
    return value;
  }
}
