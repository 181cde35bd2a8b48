import { expect, test } from "vitest";
import { needsSeparateHosts, separateHost } from "../rig/separate-host.ts";
import { applied, Site } from "./site.ts";

test("an undo has retries of its own, also once its block is gone", async () => {
  const site = await applied(`provisioner "local-exec" "join" {
    command = "true"
    destroy {
      command     = "echo try >> log; test $(wc -l < log) = 3"
      retries     = 2
      retry_delay = "1ms"
    }
  }`);
  site.write({ "main.tf": "" });
  const { undone, stdout } = await site.apply();
  expect(undone).toEqual(["provisioner.join"]);
  expect(stdout).toContain("try 2 of 3 failed: exit status 1");
  expect(site.logged()).toEqual(["try", "try", "try"]);
});

test("a hook on this machine cannot use sudo", async () => {
  const site = new Site(`provisioner "local-exec" "join" {
    command = "true"
    destroy {
      command = "true"
      sudo    = true
    }
  }`);
  expect((await site.run("validate")).stderr).toMatch(/Invalid sudo argument[\s\S]*main.tf line 5/);
});

needsSeparateHosts()("on a host", () => {
  test("a hook acts as its run does, unless it says otherwise", async () => {
    const host = await separateHost({ users: { deploy: { sudo: true }, app: {} } });
    const run = (name: string, who: string) => `provisioner "remote-exec" "${name}" {
      ${host.connection()}
      run_as = "app"
      inline = ["true"]
      destroy {
        ${who}
        inline = ["id -un > /tmp/${name}"]
      }
    }\n`;
    const site = await applied(run("same", "") + run("root", "sudo = true") + run("login", "sudo = false"));
    await site.destroy();
    expect(host.sh("cd /tmp; cat same root login")).toBe("app\nroot\ndeploy\n");
  });
});
