import type { StepTracker, TrackedStep } from "../../render/progress/steps.ts";

const PERIOD_MS = 10_000;

/** Reports each step that is still running at every ten seconds of its age. Returns the function that stops it. */
export function startHeartbeat(tracker: StepTracker, report: (tracked: TrackedStep, now: number) => void): () => void {
  let last = Date.now();
  const timer = setInterval(() => {
    const now = Date.now();
    for (const tracked of tracker.running.values()) {
      const periods = (time: number): number => Math.floor(Math.max(0, time - tracked.startedAt) / PERIOD_MS);
      if (periods(now) > periods(last) && tracked.step.kind !== "refresh") report(tracked, now);
    }
    last = now;
  }, 400).unref();
  return () => clearInterval(timer);
}
