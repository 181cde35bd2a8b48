import type { GraphNode } from "../../engine/model/events.ts";
import { Board, type Screen } from "../../render/progress/board.ts";
import { stepLines } from "../../render/progress/lines.ts";
import type { StepEvent, StepTracker, TrackedStep } from "../../render/progress/steps.ts";
import type { Terminal } from "../terminal.ts";

const FRAME_MS = 100;
/** A block with more instances than this is told by its bar, and only its first failures get lines. */
const MOST_TOLD = 5;
const MOST_PENDING = 64 * 1024;
/** From the second column, because tmux moves a screen that is erased from its corner into the scrollback. */
const ERASE_DOWN = "\r\x1b[C\x1b[J\r\x1b[K";

/** A panel that is redrawn at the bottom of the screen, while lines scroll above it. */
export class LiveDisplay {
  readonly board: Board;
  private readonly terminal: Terminal;
  private readonly tracker: StepTracker;
  private readonly timer: NodeJS.Timeout;
  private above = "";
  private drawn: readonly string[] = [];
  private closed = false;

  constructor(terminal: Terminal, tracker: StepTracker, nodes: readonly GraphNode[]) {
    this.terminal = terminal;
    this.tracker = tracker;
    this.board = new Board(nodes, Date.now());
    this.timer = setInterval(() => this.redraw(), FRAME_MS).unref();
    terminal.overlay = {
      notice: (text) => {
        this.above += `${terminal.style.yellow(text)}\n`;
        this.redraw();
      },
      close: () => this.close(),
    };
  }

  follow(event: StepEvent, tracked: TrackedStep, now: number): void {
    const row = this.board.follow(event);
    const told = row
      ? row.total <= MOST_TOLD ||
        tracked.result === "tolerated" ||
        (tracked.result === "failed" && row.failed <= MOST_TOLD)
      : event.kind === "finish";
    if (told) this.writeAbove(stepLines(event, tracked, now, this.terminal.style));
  }

  writeAbove(text: string): void {
    this.above += text;
    if (this.above.length > MOST_PENDING) this.redraw();
  }

  close(): void {
    if (this.closed) return;
    clearInterval(this.timer);
    this.show(this.board.finalBars(MOST_TOLD + 1, this.screen()), "below");
    this.closed = true;
    this.terminal.overlay = undefined;
  }

  private screen(): Screen {
    // The last column stays empty: some terminals wrap as soon as it is written.
    return { width: (this.terminal.width ?? 80) - 1, height: process.stdout.rows || 24, style: this.terminal.style };
  }

  private redraw(): void {
    this.show(this.board.draw(this.tracker.running.values(), this.screen(), Date.now()), "above");
  }

  /**
   * Between frames the cursor rests on the panel's first line. A terminal that is narrowed may fold the lines, so their
   * number would not lead back there. Wrapping is off for a frame that was drawn before the new width was known.
   */
  private show(lines: readonly string[], cursor: "above" | "below"): void {
    if (cursor === "above" && this.above === "" && lines.join("\n") === this.drawn.join("\n")) return;
    const erase = this.drawn.length > 0 ? ERASE_DOWN : "";
    const panel = lines.map((line) => `${line}\n`).join("");
    const back = cursor === "above" && lines.length > 0 ? `\x1b[${lines.length}A` : "";
    this.terminal.write(`${erase}${this.above}\x1b[?7l${panel}\x1b[?7h${back}`);
    this.above = "";
    this.drawn = lines;
  }
}
