// Calls the server. Paths are relative, so that a proxy may put the page anywhere.

import { decodeTiles } from "./tiles.js";
import type { Progress, Routes, Tile } from "./types.js";

/** The server answered, and refused. The message has the cause, then the remedy. */
export class Refused extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** No answer came from the server itself, as when a tunnel has dropped. */
export class Unreachable extends Error {}

export interface CallOptions {
  signal?: AbortSignal;
  /** Told now and then while a long calculation runs. */
  onProgress?: (progress: Progress) => void;
}

/** The server answers within 2 s, if only with its progress; a dead tunnel never does. */
const PATIENCE_MS = 15_000;

export class Client {
  /** Told after each request whether the server answered it. */
  onContact: (isReachable: boolean) => void = () => undefined;
  private readonly token: string;

  constructor(address: URL) {
    this.token = address.searchParams.get("wakeline-token") ?? address.searchParams.get("token") ?? "";
  }

  async call<R extends keyof Routes>(
    route: R,
    request: Routes[R][0],
    options: CallOptions = {},
  ): Promise<Routes[R][1]> {
    for (;;) {
      const { status, body } = await this.post(route, request, options.signal);
      const answer: unknown = JSON.parse(new TextDecoder().decode(body));
      if (status !== 202) return answer;
      options.onProgress?.(answer as Progress);
    }
  }

  /** Tile `n` of a lane begins with column `n * TILE_COLUMNS`. The answers are in the order asked. */
  async tiles(
    run: number,
    level: number,
    tiles: [lane: number, tile: number][],
    signal?: AbortSignal,
  ): Promise<Tile[]> {
    return decodeTiles((await this.post("tiles", { run, level, tiles }, signal)).body);
  }

  private async post(
    route: string,
    request: object,
    signal?: AbortSignal,
  ): Promise<{ status: number; body: ArrayBuffer }> {
    const silence = new AbortController();
    const timer = setTimeout(() => silence.abort(), PATIENCE_MS);
    let response: Response, body: ArrayBuffer;
    try {
      response = await fetch(`api/${route}`, {
        method: "POST",
        headers: { "Content-Type": "application/json", "X-Wakeline-Token": this.token },
        body: JSON.stringify(request),
        signal: AbortSignal.any(signal ? [signal, silence.signal] : [silence.signal]),
      });
      clearTimeout(timer);
      // Anything else is a proxy's error or log-in page.
      if (!response.headers.has("X-Wakeline")) throw new Error(`a proxy answered with status ${response.status}`);
      body = await response.arrayBuffer();
    } catch (error) {
      clearTimeout(timer);
      signal?.throwIfAborted();
      this.onContact(false);
      throw new Unreachable("the server cannot be reached", { cause: error });
    }
    this.onContact(true);
    if (!response.ok) throw new Refused(new TextDecoder().decode(body), response.status);
    return { status: response.status, body };
  }
}
