import type { Socket } from 'node:net';

/** A port's open connections. At the limit, the address that has the most gives way. */
export class Connections {
  limit = 0;
  private count = 0;
  private readonly byAddress = new Map<string, Set<Socket>>();

  add(socket: Socket): void {
    const address = socket.remoteAddress ?? '';
    const own = this.byAddress.get(address) ?? new Set();
    if (this.count >= this.limit && !this.evictFor(own)) {
      socket.destroy();
      return;
    }
    this.count++;
    this.byAddress.set(address, own.add(socket));
    socket.once('close', () => this.remove(address, socket));
  }

  destroyAll(): void {
    for (const sockets of this.byAddress.values()) for (const socket of sockets) socket.destroy();
  }

  private remove(address: string, socket: Socket): void {
    const own = this.byAddress.get(address);
    if (own?.delete(socket)) this.count--;
    if (own?.size === 0) this.byAddress.delete(address);
  }

  private evictFor(own: ReadonlySet<Socket>): boolean {
    let [greediest, most] = ['', own];
    for (const [address, sockets] of this.byAddress) {
      if (sockets.size > most.size) [greediest, most] = [address, sockets];
    }
    const [oldest] = most;
    if (!oldest || most.size <= own.size + 1) return false;
    this.remove(greediest, oldest.destroy());
    return true;
  }
}
