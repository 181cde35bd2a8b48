import { describe, expect, test } from "vitest";
import { needs } from "../rig/tools.ts";
import { machines, readOn, Site, sharedHosts } from "./site.ts";

needs("sshd")("diagnose", () => {
  const hosts = sharedHosts(2);

  describe.concurrent("side by side", () => {
    test("runs after a run's last try, and goes with the error, the summary, the log and the report", async () => {
      const site = new Site(`${machines(hosts, "node")}
        variable "token" {
          default   = "hunter2-hunter2"
          sensitive = true
        }
        provisioner "remote-exec" "start" {
          resource    = terraform_data.node
          environment = { TOKEN = var.token }
          inline      = ["echo try >> tries", "test -e mended"]
          retries     = 1
          retry_delay = "1ms"
          diagnose {
            inline = ["echo diagnose >> tries", "seq -f line%g 50", "echo node\${count.index} refused $TOKEN"]
          }
        }`);
      const { code, stdout, stderr } = await site.tryApply({}, "-report=report.html");
      expect(code).toBe(1);
      expect(readOn(hosts, 0, "tries")).toBe("try\ntry\ndiagnose\n");
      expect(stderr).toMatch(/Failed at: test -e mended[\s\S]*diagnose block printed:\W+line1\n[\s\S]*node0 refused/);
      expect(stdout.slice(stdout.indexOf("Apply failed!"))).toMatch(/\| node0 refused[\s\S]*\| node1 refused/);
      const log = (await site.ok("logs provisioner.start[1]")).stdout;
      for (const text of [log, site.read("report.html")]) expect(text).toContain("node1 refused");
      expect(stdout + stderr + log + site.read("report.html")).not.toContain("hunter2");

      site.edit("test -e mended", "true");
      await site.apply();
      expect(readOn(hosts, 0, "tries")).toBe("try\ntry\ndiagnose\ntry\n");
    });

    test("a check on this machine is diagnosed on its host, also under stemform verify", async () => {
      const site = new Site(`${machines(hosts, "node", "", "1")}
        verify "up" {
          resource = terraform_data.node
          command  = "false"
          timeout  = "0s"
          diagnose { inline = ["echo at $PWD"] }
        }`);
      expect((await site.tryApply()).stderr).toContain(`at ${hosts.hosts[1].home}`);
      const messages = (await site.run("verify -json")).stdout.trim().split("\n");
      expect(messages.map((line) => JSON.parse(line).hook).filter((hook) => hook?.diagnosis)).toMatchObject([
        { output: `at ${hosts.hosts[1].home}` },
      ]);
    });
  });
});

describe.concurrent("diagnose on this machine", () => {
  const failing = (diagnose: string, more = "") => `provisioner "local-exec" "step" {
    command = "exit 3"
    ${more}
    diagnose {
      ${diagnose}
    }
  }`;

  test("its own failure or timeout changes nothing", async () => {
    const site = new Site(failing('command = "echo partly; exec sleep 60"\ntimeout = "2s"', "on_failure = continue"));
    const { stdout, stderr } = await site.apply();
    expect(stdout + stderr).toMatch(
      /Warning: provisioner.step failed[\s\S]*exit status 3[\s\S]*partly\W+diagnose: timed out/,
    );
    expect((await site.plan()).empty).toBe(true);
  });

  test("a sensitive run's diagnosis is hidden", async () => {
    const site = new Site(failing('command = "expr 6000 + 789"', "sensitive = true"));
    const { stdout, stderr } = await site.tryApply();
    expect(stdout + stderr).not.toContain("6789");
    expect((await site.tryApply({}, "-show-sensitive")).stderr).toContain("6789");
  });

  test.for([
    ["", "Missing required argument"],
    ['inline = ["true"]', "Missing connection"],
  ])("validate refuses diagnose { %s }", async ([body, message]) => {
    expect((await new Site(failing(body)).run("validate")).stderr).toContain(message);
  });
});
