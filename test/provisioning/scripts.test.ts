import { expect, test } from "vitest";
import { Site } from "./site.ts";

test.each([
  { shell: "sh", opening: ["set -eu"] },
  { shell: "bash", opening: ["#!/bin/bash", "set -euo pipefail"] },
])("a strict $shell script runs in every form, and stops at an unset variable", async ({ opening }) => {
  const lines = (form: string) => [...opening, `echo ${form} >>$LOG`, "echo $NAME >>$LOG"];
  const text = (form: string) => `<<EOT\n${lines(form).join("\n")}\nEOT`;
  const common = "environment = var.environment";
  const onHost = `${common}\nconnection { type = "local" }`;
  const site = new Site(
    `
    variable "environment" { type = map(string) }
    provisioner "remote-exec" "list" {
      inline = ${JSON.stringify(lines("list"))}
      ${onHost}
    }
    provisioner "remote-exec" "heredoc" {
      inline = ${text("heredoc")}
      ${onHost}
    }
    provisioner "remote-exec" "script" {
      script = "script.sh"
      ${onHost}
    }
    provisioner "local-exec" "local" {
      command = ${text("local")}
      ${common}
    }
    verify "check" {
      inline = ${JSON.stringify(lines("check"))}
      ${onHost}
    }`,
    { "script.sh": lines("script").join("\n") },
  );
  await site.apply({ environment: { NAME: "set" } });
  expect(site.logged().sort()).toEqual(["check", "heredoc", "list", "local", "script", ...Array(5).fill("set")]);

  site.edit(/verify "check"[\s\S]*/, "");
  const { code, ran, stdout } = await site.tryApply({ environment: {} });
  expect({ code, ran }).toEqual({ code: 1, ran: [] });
  expect(stdout).toMatch(/NAME: (parameter not set|unbound variable)/);
});
