// A TCP proxy on loopback, like an SSH tunnel to a server that the test started, and as fallible.
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

export class Tunnel {
  private state: "open" | "stalled" | "down" = "open";
  private readonly sockets = new Set<Socket>();
  private readonly server = createServer((client) => this.accept(client));

  private constructor(private readonly target: URL) {}

  static async before(url: string): Promise<Tunnel> {
    const tunnel = new Tunnel(new URL(url));
    await once(tunnel.server.listen(0, "127.0.0.1"), "listening");
    return tunnel;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}${this.target.pathname}`;
  }

  private accept(client: Socket): void {
    if (this.state === "down") {
      client.destroy();
      return;
    }
    const server = connect(Number(this.target.port), "127.0.0.1");
    this.forward(client, server);
    this.forward(server, client);
  }

  private forward(from: Socket, to: Socket): void {
    this.sockets.add(from);
    from.on("data", (data) => to.write(data));
    from.on("error", () => to.destroy());
    from.on("close", () => {
      if (this.sockets.delete(from)) to.end();
    });
    if (this.state === "stalled") from.pause();
  }

  /** Ends every connection, and each new one. */
  drop(): void {
    this.state = "down";
    for (const socket of this.sockets) socket.destroy();
  }

  /** Holds everything back, and closes nothing. */
  stall(): void {
    this.state = "stalled";
    for (const socket of this.sockets) socket.pause();
  }

  restore(): void {
    this.state = "open";
    for (const socket of this.sockets) socket.resume();
  }

  /** New connections work, and the stalled ones stay so for ever, as after a change of network. */
  restoreForNew(): void {
    this.state = "open";
  }

  close(): void {
    this.drop();
    this.server.close();
  }
}
