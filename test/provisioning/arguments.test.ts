import { readdirSync, statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { isRunning } from "../rig/processes.ts";
import { needs } from "../rig/tools.ts";
import { machines, pathOn, readOn, Site, sharedHosts } from "./site.ts";

needs("sshd")("a named run on a host", () => {
  const hosts = sharedHosts(1);
  const node = (more = "") => machines(hosts, "node", more, "0");
  const run = (name: string, body: string, type = "remote-exec") => `
    provisioner "${type}" "${name}" {
      resource = terraform_data.node
      ${body}
    }`;

  describe.concurrent("side by side", () => {
    test("stops at a failing command and names it, where a nested one takes the last status", async () => {
      const site = new Site(
        node('provisioner "remote-exec" { inline = ["test a = b", "echo nested >> ${local.log}"] }') +
          run("step", 'inline = ["cd /", "test $PWD = /", "test a = b", "echo named >> ${local.log}"]'),
      );
      const result = await site.tryApply();
      expect(result).toMatchObject({ code: 1, created: ["terraform_data.node"] });
      expect(result.stderr).toContain("Failed at: test a = b");
      expect(site.logged()).toEqual(["nested"]);
    });

    test("has a terminal only with pty, where a nested one always has", async () => {
      const tell = (name: string) => `["if [ -t 1 ]; then echo ${name} >> \${local.log}; fi"]`;
      const site = new Site(
        node(`provisioner "remote-exec" { inline = ${tell("nested")} }`) +
          run("plain", `inline = ${tell("plain")}`) +
          run("pty", `pty = true\ninline = ${tell("pty")}`),
      );
      await site.apply();
      expect(site.logged()).toEqual(["nested", "pty"]);
    });

    test("takes a heredoc, scripts, any text in its environment, a working folder and uploads", async () => {
      const text = `it's "é" $HOME \`id\` \\ \n second line `;
      const site = new Site(
        `variable "text" {}${node()}` +
          run(
            "heredoc",
            `environment = { TEXT = var.text }
            working_dir = "deep/er"
            file {
              source      = "tree/"
              destination = "deep/er"
            }
            file {
              content     = "private"
              destination = "deep/key"
              mode        = "0600"
            }
            inline = <<-EOT
              #!/bin/bash
              [[ -e sub/leaf && -e ../key ]]
              printf %s "$TEXT" > text
            EOT`,
          ) +
          run("scripts", 'scripts = ["one.sh", "two.sh"]') +
          run("binary", 'source = "blob"\ndestination = "made/on/the/way/blob"', "file"),
        {
          "tree/sub/leaf": "leaf",
          "one.sh": "echo one >> scripts\r\n",
          "two.sh": "#!/bin/sh\necho two >> scripts\n",
          blob: "\r\n\0é",
        },
      );
      await site.apply({ text });
      expect(["deep/er/text", "scripts", "made/on/the/way/blob"].map((name) => readOn(hosts, 0, name))).toEqual([
        text,
        "one\ntwo\n",
        "\r\n\0é",
      ]);
      expect(statSync(pathOn(hosts, 0, "deep/key")).mode & 0o777).toBe(0o600);
      expect((await site.plan({ text })).empty).toBe(true);
      site.write({ "tree/new": "" });
      expect((await site.plan({ text })).runs).toEqual({ "provisioner.heredoc": "will run again" });
    });

    test("is tried again, cut short, or let fail, as its arguments say", async ({ expect }) => {
      const attempt = (name: string, passes: number) =>
        `retry_delay = "10ms"\ninline = ["echo >> ${name}", "test $(wc -l < ${name}) -ge ${passes}"]`;
      const site = new Site(
        node() +
          run("third", `retries = 2\n${attempt("third", 3)}`) +
          run("never", `retries = 1\n${attempt("never", 3)}`) +
          run("slow", 'timeout = "1s"\ninline = ["sleep 300 & echo $! > child", "wait"]') +
          run("tolerated", 'on_failure = continue\ninline = ["false"]') +
          run("after", 'depends_on = [provisioner.tolerated]\ninline = ["true"]'),
      );
      const result = await site.tryApply();
      expect(result.code).toBe(1);
      expect(result.stderr).toMatch(/provisioner\.slow failed[\s\S]*timed out/);
      // On a busy machine the time may be up before the child has started.
      const child = readOn(hosts, 0, "child");
      if (child) await expect.poll(() => isRunning(child), { timeout: 30_000 }).toBe(false);
      expect([readOn(hosts, 0, "third"), readOn(hosts, 0, "never")]).toEqual(["\n\n\n", "\n\n"]);
      expect(result.ran).toEqual(expect.arrayContaining(["provisioner.third", "provisioner.after"]));
      expect(Object.keys((await site.plan()).runs)).toEqual(["provisioner.never", "provisioner.slow"]);
    });

    test("leaves results in a private folder, which a later plan reads from the state", async () => {
      const site = new Site(
        `${node()}\noutput "all" { value = provisioner.step.output }` +
          run(
            "step",
            `inline = <<-EOT
              cd "$STEMFORM_OUTPUT"
              test -z "$(ls -A)"
              mode=$(ls -ld . | cut -c1-10)
              echo "$mode" > mode
              printf 'a\\nb\\n' > lines
              printf ' é ' > bare
              : > __proto__
              echo on''screen
            EOT`,
          ),
      );
      const { stdout } = await site.apply();
      expect(Object.entries((await site.outputs()).all as object)).toEqual([
        ["__proto__", ""],
        ["bare", " é "],
        ["lines", "a\nb\n"],
        ["mode", "drwx------"],
      ]);
      expect(stdout).toContain("onscreen");
      expect((await site.ok("logs provisioner.step")).stdout).toContain("onscreen");
      expect(site.read("terraform.tfstate")).not.toContain("onscreen");
      site.edit(/private_key = .*/, 'private_key = "no key at all"');
      const later = await site.plan();
      expect(later.empty).toBe(true);
      expect(later.text).not.toContain("Warning");
    });

    test("fails on results that are too large or not text", async () => {
      const site = new Site(
        node() +
          run("large", 'inline = ["for f in a b; do yes | head -c 600000 > $STEMFORM_OUTPUT/$f; done"]') +
          run("bytes", `inline = ["printf '\\\\377' > $STEMFORM_OUTPUT/raw"]`),
      );
      const { code, ran, stderr } = await site.tryApply();
      expect([code, ran]).toEqual([1, []]);
      expect(stderr).toContain("1 MiB");
      expect(stderr).toMatch(/raw.*UTF-8/);
    });

    test("when sensitive, shows and logs nothing that it prints or returns", async () => {
      const site = new Site(
        node() +
          run("mint", `sensitive = true\ninline = ["echo hush''hush", "echo to''ken42 > $STEMFORM_OUTPUT/token"]`) +
          run("use", 'inline = ["echo ${provisioner.mint.output.token}", "test ${provisioner.mint.output.token} = x"]'),
      );
      const failed = await site.tryApply({}, "-report=report.html");
      expect(failed).toMatchObject({ code: 1, ran: ["provisioner.mint"] });
      const history = readdirSync(site.path(".terraform"), { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => site.read(`${entry.parentPath.slice(site.dir.length)}/${entry.name}`));
      const shown = [(await site.plan()).text, (await site.ok("show")).stdout, site.read("report.html")];
      for (const text of [failed.stdout, failed.stderr, ...shown, ...history])
        expect(text).not.toMatch(/hushhush|token42/);

      const revealed = await site.tryApply({}, "-replace=provisioner.mint", "-show-sensitive");
      expect(revealed.stdout).toContain("hushhush");
      site.write({ "leak.tf": 'output "token" { value = provisioner.mint.output.token }' });
      expect((await site.run("plan")).stderr).toContain("sensitive");
    });
  });
});

test("a named run on this machine takes an interpreter, and without one stops at a failing line", async () => {
  const site = new Site(`
    provisioner "local-exec" "script" {
      interpreter = ["${process.execPath}", "-e"]
      command     = "fs.appendFileSync(process.env.LOG, 'interpreted\\\\n')"
    }
    provisioner "local-exec" "lines" {
      depends_on = [provisioner.script]
      command    = "true\\ntest a = b\\necho too far >> log"
    }`);
  const { code, stderr } = await site.tryApply();
  expect([code, site.logged()]).toEqual([1, ["interpreted"]]);
  expect(stderr).toContain("Failed at: test a = b");
});
