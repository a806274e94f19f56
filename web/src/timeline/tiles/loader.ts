// Fetches the tiles that the last frame lacked, with few requests at a time.

import type { Client } from "../../api/client.js";
import { type TileCache, type TileId, TileMap } from "./cache.js";
import { digest } from "./digest.js";

const MAX_IN_FLIGHT = 3;
/** More would take longer than a frame to unpack. */
const TILES_PER_REQUEST = 256;
/** An answer that is nearly here is cheaper than a new connection through a tunnel. */
const GRACE_MS = 120;
const RETRY_MS = 2000;

interface Flight {
  controller: AbortController;
  ids: TileId[];
  /** When a frame last wanted one of its tiles. */
  wantedMs: number;
}

export class TileLoader {
  private readonly flights = new Set<Flight>();
  private readonly flightOf = new TileMap<Flight>();
  private wanted: TileId[] = [];
  private isPaused = false;

  constructor(
    private readonly client: Client,
    private readonly cache: TileCache,
    private readonly onChange: () => void,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** Replaces what was wanted before. The first are fetched first. */
  want(ids: TileId[]): void {
    this.wanted = ids;
    const now = performance.now();
    for (const { run, level, tile, lane } of ids) {
      const flight = this.flightOf.get(run, level, tile, lane);
      if (flight) flight.wantedMs = now;
    }
    for (const flight of this.flights) if (now - flight.wantedMs > GRACE_MS) flight.controller.abort();
    // Otherwise stale requests could hold every place until they are answered.
    const isBlocked = this.flights.size >= MAX_IN_FLIGHT && [...this.flights].some(({ wantedMs }) => wantedMs < now);
    if (isBlocked) setTimeout(this.onChange, GRACE_MS);
    this.send();
  }

  resume(): void {
    this.isPaused = false;
    this.onChange();
  }

  private send(): void {
    while (!this.isPaused && this.flights.size < MAX_IN_FLIGHT) {
      const ids: TileId[] = [];
      const flight = { controller: new AbortController(), ids, wantedMs: performance.now() };
      for (const id of this.wanted) {
        const [first = id] = ids;
        if (id.run !== first.run || id.level !== first.level) continue;
        if (this.flightOf.get(id.run, id.level, id.tile, id.lane) || this.cache.has(id)) continue;
        this.flightOf.set(id, flight);
        if (ids.push(id) === TILES_PER_REQUEST) break;
      }
      if (!ids[0]) return;
      this.flights.add(flight);
      void this.fetch(flight, ids[0]);
    }
  }

  private async fetch(flight: Flight, { run, level }: TileId): Promise<void> {
    const { ids, controller } = flight;
    try {
      const asked = ids.map(({ lane, tile }): [number, number] => [lane, tile]);
      const tiles = await this.client.tiles(run, level, asked, controller.signal);
      if (tiles.length !== ids.length) throw new Error(`the server sent ${tiles.length} of ${ids.length} tiles`);
      ids.forEach((id, at) => this.cache.add(id, digest(tiles[at]!, level, id.tile)));
    } catch (error) {
      if (!controller.signal.aborted && !this.isPaused) {
        this.isPaused = true;
        setTimeout(() => this.resume(), RETRY_MS);
        this.onError(error);
      }
    }
    this.flights.delete(flight);
    for (const id of ids) this.flightOf.delete(id);
    this.send();
    this.onChange();
  }
}
