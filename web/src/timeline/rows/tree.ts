// One run's tree of rows, with what the layout asks of it worked out once.

import type { EventRef, Lane, Run, TreeNode } from "../../api/types.js";
import { lineage } from "../../shared/nodes.js";

/** A job of more ranks opens as a heat map. */
const MANY_RANKS = 16;
/** Up to so many, all ranks open unfolded; from there to `MANY_RANKS`, one does unless all fit. */
const FEW_RANKS = 2;
/** About what a laptop shows. */
const LINES_IN_VIEW = 20;
/** A row of more lines opens folded. */
export const DEEP_LINES = 6;
const OPEN_THREADS = 3;
const OPEN_DEVICES = 4;
/** The rows that tell what a program does, the most telling first. */
const TELLING = ["nvtx", "mpi", "cuda_api", "state", "library"];

export class Tree {
  readonly roots: number[] = [];
  readonly children: number[][];
  readonly ranks: number[] = [];
  readonly hasManyRanks: boolean;
  private readonly lanes = new Map<number, { lane: Lane; node: number }>();
  private readonly rankOfNode: (number | null)[] = [];
  private readonly usuallyOpen = new Set<number>();

  constructor(readonly run: Run) {
    this.children = run.nodes.map(() => []);
    run.nodes.forEach(({ parent, type, lanes }, node) => {
      (parent === null ? this.roots : this.childrenOf(parent)).push(node);
      for (const lane of lanes ?? []) this.lanes.set(lane.id, { lane, node });
      if (type === "rank") this.ranks.push(node);
      this.rankOfNode.push(type === "rank" ? node : parent === null ? null : this.rankOf(parent));
    });
    this.hasManyRanks = this.ranks.length > MANY_RANKS;
    run.nodes.forEach((_, node) => this.chooseOpen(node));
    for (const rank of this.openRanks()) this.usuallyOpen.add(rank);
  }

  node(id: number): TreeNode {
    const node = this.run.nodes[id];
    if (!node) throw new Error(`the run has no row ${id}`);
    return node;
  }

  childrenOf(node: number): number[] {
    return this.children[node] ?? [];
  }

  rankOf(node: number): number | null {
    return this.rankOfNode[node] ?? null;
  }

  lane(id: number): { lane: Lane; node: number } | undefined {
    return this.lanes.get(id);
  }

  hasEvent({ lane, index }: EventRef): boolean {
    const found = this.lane(lane)?.lane;
    return found !== undefined && holdsEvents(found) && Number.isInteger(index) && index >= 0 && index < found.count;
  }

  hostLabel(node: number): string {
    const top = this.node(lineage(this.run, node)[0] ?? node);
    return top.type === "host" ? top.label : "";
  }

  lineCount(node: number): number {
    return (this.node(node).lanes ?? []).reduce((lines, lane) => Math.max(lines, lane.depth + 1), 1);
  }

  canFold(node: number): boolean {
    return this.childrenOf(node).length > 0 || this.lineCount(node) > 1;
  }

  isUsuallyOpen(node: number): boolean {
    return this.usuallyOpen.has(node);
  }

  /** The heat lanes in and below a node. */
  heatLanes(node: number): Lane[] {
    const { type, lanes = [] } = this.node(node);
    if (type === "row" || type === "thread") return [];
    const below = this.childrenOf(node).flatMap((child) => this.heatLanes(child));
    return [...lanes.filter((lane) => lane.type === "heat"), ...below];
  }

  /** The lane that stands for a folded node without heat lanes: the first of the most telling row below it. */
  leadingLane(node: number): Lane | undefined {
    const below = (id: number): TreeNode[] => [this.node(id), ...this.childrenOf(id).flatMap(below)];
    const rows = below(node);
    const telling = TELLING.flatMap((kind) => rows.filter((row) => row.kind === kind));
    const lanes = [...telling, ...rows].flatMap((row) => row.lanes ?? []);
    return lanes.find(holdsEvents) ?? lanes.find((lane) => lane.type === "counter");
  }

  /** If the first rank's rows would push the other ranks out of view, the last is unfolded instead. */
  private openRanks(): number[] {
    const { ranks } = this;
    if (this.hasManyRanks) return [];
    if (ranks.length <= FEW_RANKS) return ranks;
    const below = (node: number): number => this.childrenOf(node).reduce((sum, child) => sum + lines(child), 0);
    const lines = (node: number): number => (this.isUsuallyOpen(node) ? this.lineCount(node) + below(node) : 1);
    if (ranks.reduce((sum, rank) => sum + 1 + below(rank), 0) <= LINES_IN_VIEW) return ranks;
    return below(ranks[0]!) + ranks.length <= LINES_IN_VIEW ? ranks.slice(0, 1) : ranks.slice(-1);
  }

  private tellingEvents(thread: number): number {
    const rows = this.childrenOf(thread).map((row) => this.node(row));
    const lanes = rows.filter((row) => TELLING.includes(row.kind ?? "other")).flatMap((row) => row.lanes ?? []);
    return lanes.reduce((sum, lane) => sum + lane.count, 0);
  }

  /** Hosts, devices that did work, and each process's busiest threads open unfolded. */
  private chooseOpen(node: number): void {
    const { type } = this.node(node);
    if (type === "host" || (type === "row" && this.lineCount(node) <= DEEP_LINES)) this.usuallyOpen.add(node);
    if (type === "process" && this.heatLanes(node).length > 0) this.usuallyOpen.add(node);
    if (type !== "rank" && type !== "process") return;
    const ofType = (wanted: string): number[] => this.childrenOf(node).filter((id) => this.node(id).type === wanted);
    const devices = ofType("device").filter((device) => this.heatLanes(device).length > 0);
    for (const device of devices.slice(0, devices.length > OPEN_DEVICES ? 1 : undefined)) this.usuallyOpen.add(device);
    // A monitor's recording has nothing but its devices' counters. The last leaves the others in view.
    if (devices.length === 0 && ofType("thread").length === 0)
      for (const device of ofType("device").slice(-1)) this.usuallyOpen.add(device);
    const threads = ofType("thread").map((thread) => ({ thread, events: this.tellingEvents(thread) }));
    threads.sort((a, b) => b.events - a.events);
    const busiest = threads.slice(0, OPEN_THREADS).filter(({ events }, at) => at === 0 || events > 0);
    for (const { thread } of busiest) this.usuallyOpen.add(thread);
  }
}

export function holdsEvents(lane: Lane): boolean {
  return lane.type === "spans" || lane.type === "instants";
}
