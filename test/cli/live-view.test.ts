import { execFileSync } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { project } from "../rig/project.ts";
import { needs, tool } from "../rig/tools.ts";

/** A real terminal, on a tmux server of the test's own. */
function openTerminal(here, columns: number, command: string) {
  const tmux = (...args: string[]) =>
    execFileSync(tool("tmux"), ["-u", "-f", "/dev/null", "-S", here.path("tmux"), ...args], {
      cwd: here.dir,
      encoding: "utf8",
      env: here.environment({ CI: undefined, TMUX: undefined, SHELL: "/bin/sh" }),
    });
  tmux("new-session", "-d", "-x", String(columns), "-y", "20", `${command}; echo "exit $?"; sleep 120`);
  onTestFinished(() => void tmux("kill-server"));
  const screen = (...flags: string[]) => tmux("capture-pane", "-p", "-S", "-", ...flags);
  return {
    screen,
    resize: (width: number) => tmux("resize-window", "-x", String(width)),
    type: (text: string) => tmux("send-keys", text, "Enter"),
    shows: (pattern) => expect.poll(() => screen(), { timeout: 60_000 }).toMatch(pattern),
  };
}

needs("tmux")("on a terminal", () => {
  test("a narrow one shows bars and the slow step, and is left with the summary alone", async () => {
    const here = await project({
      "main.tf": `
        provisioner "local-exec" "join" {
          count   = 12
          command = count.index == 3 ? "exit 7" : count.index == 5 ? "echo holding; until test -e go; do sleep 0.1; done" : "echo chatter"
        }`,
    });
    const terminal = openTerminal(here, 44, "NO_COLOR=1 stemform apply -auto-approve");
    await terminal.shows(/provisioner\.join +█+x+▒+ 10\/12 {2}1 fail[^\n]*\n {2}\d+s provisioner\.join\[5\]: holding/);
    expect(terminal.screen("-e")).not.toContain("\x1b[");
    here.write({ go: "" });
    await terminal.shows("exit 1\n");
    const after = terminal.screen("-J").replace(/^[\s\S]*Runs: 12 to run/, "");
    expect(after.match(/█+/g)).toHaveLength(1);
    expect(after).not.toMatch(/: chatter|: holding|\/12 done/);
    expect(after).toContain("Runs: 11 passed, 1 failed.");
  });

  test("one that is narrowed keeps no stale lines", async () => {
    const here = await project({
      "main.tf": `
        provisioner "local-exec" "join" {
          count   = 6
          command = "echo holding for a good long while, across the screen; until test -e go; do sleep 0.1; done"
        }`,
    });
    const terminal = openTerminal(here, 110, "NO_COLOR=1 stemform apply -auto-approve");
    await terminal.shows(/join\[\d\]: holding/);
    terminal.resize(50);
    await terminal.shows(/: holding[^\n]*…/);
    here.write({ go: "" });
    await terminal.shows("exit 0\n");
    const after = terminal.screen("-J");
    expect(after).toContain("Runs: 6 to run");
    expect(after).not.toMatch(/: holding|\/6 done|▒/);
  });

  test("a sensitive variable is not echoed", async () => {
    const here = await project({
      "main.tf": 'variable "word" { sensitive = true }\noutput "size" { value = nonsensitive(length(var.word)) }',
    });
    const terminal = openTerminal(here, 80, "stemform apply");
    await terminal.shows("Enter a value");
    terminal.type("swordfish");
    await terminal.shows("Only 'yes'");
    terminal.type("yes");
    await terminal.shows(/size = 9\nexit 0/);
    expect(terminal.screen()).not.toContain("swordfish");
  });
});
