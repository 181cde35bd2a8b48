import { expect, test } from "vitest";
import { applied, Site } from "./site.ts";

const TOKEN = "short-lived-token";

function configuration(undoInterpreter: string) {
  return `
    variable "token" {
      ephemeral = true
      default   = "${TOKEN}"
    }
    provisioner "local-exec" "register" {
      interpreter = ["env", "TOKEN=\${var.token}", "sh", "-c"]
      command     = "echo registered >> $LOG"
      destroy {
        command = "echo unregistered >> $LOG"
        ${undoInterpreter}
      }
    }`;
}

test("a destroy block may not take over an interpreter that holds an ephemeral value", async () => {
  const site = new Site(configuration(""));
  const { code, stderr } = await site.run(["apply", "-auto-approve"]);
  expect(code).toBe(1);
  expect(stderr).toContain("Ephemeral value not allowed");
  expect(site.logged()).toEqual([]);
});

test("with an interpreter of its own it is undone, and the value stays out of the state", async () => {
  const site = await applied(configuration('interpreter = ["sh", "-c"]'));
  expect(site.read("terraform.tfstate")).not.toContain(TOKEN);
  await site.ok("destroy -auto-approve");
  expect(site.logged()).toEqual(["unregistered"]);
});
