// The shifts that make the hosts' clocks agree, fetched when they are first wanted.

import { counted, duration } from "../shared/format.js";
import { Latest } from "./latest.js";
import type { Timeline } from "./timeline.js";

type Points = [time: number, shift: number][];

function interpolate(points: Points, time: number): number {
  const next = points.findIndex(([at]) => at > time);
  const [before, after] = [points[next - 1], points[next]];
  if (!before || !after) return (after ?? points.at(-1))?.[1] ?? 0;
  return before[1] + ((after[1] - before[1]) * (time - before[0])) / (after[0] - before[0]);
}

export class Clocks {
  private runs: Map<number, Points>[] | null = null;
  private readonly latest: Latest;

  constructor(private readonly timeline: Timeline) {
    this.latest = new Latest(timeline.report);
    timeline.store.watch(["clocks"], () => this.load());
  }

  /**
   * A rank is shifted as a whole, by what holds at `time`. Clocks drift by parts in a million,
   * which across the view is far less than a pixel.
   */
  shift(run: number, rank: number | null, time: number): number {
    const points = rank === null ? undefined : this.runs?.[run]?.get(rank);
    return points ? Math.round(interpolate(points, time)) : 0;
  }

  load(): void {
    const { timeline } = this;
    if (!timeline.state.clocks || this.runs) return;
    this.latest.run(async (signal) => {
      const onProgress = (): void => timeline.tell("Matching communication to find the clocks' shifts…");
      const asked = timeline.trees.map((_, run) => timeline.client.call("clocks", { run }, { signal, onProgress }));
      const runs = (await Promise.all(asked)).map(({ ranks }) => ranks);
      this.runs = runs.map((ranks) => new Map(ranks.map(({ node, points }) => [node, points])));
      const ranks = runs.flat();
      const most = ranks
        .flatMap(({ points }) => points)
        .reduce((most, [, shift]) => Math.max(most, Math.abs(shift)), 0);
      timeline.tell(
        ranks.length === 0
          ? "No rank needs a shift, or no communication between hosts was matched."
          : `${counted(ranks.length, "rank")} shifted by up to ${duration(most)}. Panels keep each rank's own times.`,
      );
      timeline.redraw();
    });
  }
}
