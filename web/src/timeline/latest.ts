// Runs tasks of which only the newest matters.

export class Latest {
  private controller = new AbortController();

  constructor(private readonly onError: (error: unknown) => void) {}

  /** Rejects if the task is replaced meanwhile. */
  static async pause(ms: number, signal: AbortSignal): Promise<void> {
    await new Promise((resolve) => setTimeout(resolve, ms));
    signal.throwIfAborted();
  }

  run(task: (signal: AbortSignal) => Promise<void>): void {
    this.cancel();
    const { signal } = this.controller;
    task(signal).catch((error: unknown) => signal.aborted || this.onError(error));
  }

  cancel(): void {
    this.controller.abort();
    this.controller = new AbortController();
  }
}
