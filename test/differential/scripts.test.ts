import { expect, test } from "vitest";
import { needsSeparateHosts, separateHost } from "../rig/separate-host.ts";
import { tool } from "../rig/tools.ts";
import { generated, WRITTEN } from "./scripts/corpus.ts";
import { Comparison, type Trial, type Way } from "./scripts/sides.ts";

const SEED = Number(process.env.FUZZ_SEED ?? 1);
const SCRIPTS = [...WRITTEN, ...generated(Number(process.env.FUZZ_SCRIPTS ?? 100), SEED)];

const WAYS: Way[] = [
  ...(["list", "heredoc", "script"] as const).flatMap((form) =>
    [false, true].flatMap((sudo) => [false, true].map((pty) => ({ form, sudo, pty }))),
  ),
  { form: "local-exec" },
  { form: "verify" },
  { form: "verify", sudo: true },
];

/** A fuzz run tries every script in every way. Otherwise the ways take turns, from a start that shell and seed choose. */
function trialsFor(shell: string, turn: number): Trial[] {
  return SCRIPTS.flatMap((written, number) => {
    const needsBash = written.tags.includes("bash") && shell !== "bash";
    const script = needsBash ? { ...written, lines: ["#!/bin/bash", ...written.lines] } : written;
    const ways = WAYS.filter(({ pty }) => !pty || !script.tags.includes("pipes"));
    const chosen = process.env.FUZZ_SCRIPTS ? ways : [ways[(SEED + number + 5 * turn) % ways.length]];
    return chosen.map((way) => ({ ...way, script }));
  });
}

needsSeparateHosts("busybox")("a script does what it does in a bare shell", () => {
  test.for(["dash", "bash", "busybox"].map((shell, turn) => ({ shell, turn })))(
    "where /bin/sh is $shell",
    { timeout: process.env.FUZZ_SCRIPTS ? 0 : 600_000 },
    async ({ shell, turn }) => {
      const program = shell === "busybox" ? (tool(shell) ?? "") : `/bin/${shell}`;
      const all = trialsFor(shell, turn);
      expect(new Set(all.map(({ script }) => script.name)).size).toBeGreaterThan(WRITTEN.length);
      // A host for each portion keeps the state, which every local command waits for, small.
      while (all.length > 0) {
        const trials = all.splice(0, 300);
        const host = await separateHost({ busybox: shell === "busybox", setUp: `ln -sf ${program} /bin/sh` });
        const comparison = new Comparison(host, program, trials);
        const [ours, bare] = [await comparison.ours(), comparison.bare()];
        for (const [number, { script, ...way }] of trials.entries()) {
          const story = `${script.name}, ${JSON.stringify(way)}:\n${script.lines.join("\n")}\n`;
          expect.soft(ours[number], story).toEqual(bare[number]);
        }
        await host.stop();
      }
    },
  );
});
