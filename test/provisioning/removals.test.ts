import { chmodSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { type Files, project, STEMFORM } from "../rig/project.ts";
import { needsSeparateHosts, type SeparateHost, separateHost } from "../rig/separate-host.ts";

const suite = needsSeparateHosts("busybox");

/** The folder `app` goes to the login's home folder. The commands fail while the host has a file `refuse`. */
function release(host: SeparateHost, settings: string, files: Files) {
  return project({
    "main.tf": `provisioner "remote-exec" "release" {
      ${host.connection()}
      ${settings}
      file {
        source      = "app"
        destination = "."
      }
      inline = ["test ! -e refuse"]
    }`,
    ...files,
  });
}

function upload(host: SeparateHost, settings: string, files: Files) {
  const block = `${host.connection()}\nsource = "app"\ndestination = "."\nprune = true\n${settings}`;
  return project({ "main.tf": `provisioner "file" "release" {\n${block}\n}`, ...files });
}

const filesOn = (host: SeparateHost) => host.sh(`cd ${host.home}/app; find . ! -type d | sort | xargs echo`).trim();

/** `mv` does its work, and then hangs until the file `hold` is gone. */
function holdAfterInstalling(host: SeparateHost) {
  host.sh(`touch /tmp/hold; cd /usr/local/bin
    echo '/usr/bin/mv "$@" && while [ -e /tmp/hold ]; do sleep 0.05; done' >mv; chmod +x mv`);
  return () => host.sh("rm /tmp/hold");
}

suite("the files that a run has created", () => {
  describe.for([false, true])("(BusyBox: %s)", (busybox) => {
    test("make way when a file becomes a folder and a folder a file, also after a failure", async () => {
      const host = await separateHost({ busybox });
      const work = await release(host, "prune = true", { "app/conf": "1", "app/lib/deep/a": "2" });
      await work.apply();
      work.write({ "app/conf": null, "app/lib": null });
      work.write({ "app/conf/main": "3", "app/lib": "4" });
      host.sh(`touch ${host.home}/refuse`);
      expect((await work.tryApply()).stderr).toContain("test ! -e refuse");
      host.sh(`rm ${host.home}/refuse`);
      await work.apply();
      expect(filesOn(host)).toBe("./conf/main ./lib");
      expect((await work.run("plan -detailed-exitcode")).code).toBe(0);
    });

    test("are removed from a read-only folder, which stays read-only", async () => {
      const host = await separateHost({ busybox });
      const work = await upload(host, 'mode = "preserve"', { "app/fixed/a": "a", "app/fixed/b": "b" });
      chmodSync(work.path("app/fixed"), 0o555);
      await work.apply();
      work.write({ "app/fixed/a": null });
      await work.apply();
      expect(filesOn(host)).toBe("./fixed/b");
      await work.destroy();
      expect(filesOn(host)).toBe("");
      expect(host.sh(`stat -c %a ${host.home}/app/fixed`)).toBe("555\n");
    });

    test("stay on record while the login cannot reach them", async () => {
      const host = await separateHost({ busybox });
      const work = await upload(host, "", { "app/in/a": "a" });
      await work.apply();
      host.sh(`chown root ${host.home}/app/in; chmod 700 ${host.home}/app/in`);
      expect((await work.run("destroy -auto-approve")).stderr).toMatch(/Permission\s+denied/);
      host.sh(`chown ${host.user} ${host.home}/app/in`);
      await work.destroy();
      expect(filesOn(host)).toBe("");
    });
  });

  test("are in the way without prune, and so is another's file with it", async () => {
    const host = await separateHost();
    const kept = await release(host, "", { "app/conf": "1" });
    await kept.apply();
    kept.write({ "app/conf": null });
    kept.write({ "app/conf/main": "2" });
    expect((await kept.tryApply()).stderr).toMatch(/app\/conf: it is a file, not a folder\. Move it away.*prune/);

    const pruning = await upload(host, "", { "app/lib/a": "1" });
    await pruning.apply();
    host.sh(`touch ${host.home}/app/lib/theirs`);
    pruning.write({ "app/lib": null });
    pruning.write({ "app/lib": "2" });
    expect((await pruning.tryApply()).stderr).toMatch(/app\/lib: it is a folder/);
    expect(filesOn(host)).toBe("./conf ./lib/theirs");
  });

  test.for([0, 210])("include those of a killed apply, and not an older one (with %i more)", async (more) => {
    const host = await separateHost({ setUp: "cd /home/deploy; mkdir app; echo theirs >app/old; chown -R deploy app" });
    const others = Object.fromEntries(Array.from({ length: more }, (_, n) => [`app/c${n}`, "c"]));
    const work = await upload(host, "", { "app/a": "a", "app/b": "b", "app/old": "ours", ...others });
    const letGo = holdAfterInstalling(host);
    const applying = work.start(process.execPath, [STEMFORM, "apply", "-auto-approve"]);
    await expect.poll(() => filesOn(host), { timeout: 30_000 }).toContain("./a ./b");
    applying.kill("SIGKILL");
    await applying.result;
    letGo();
    await work.apply();
    work.write({ "app/b": null });
    await work.apply();
    await work.destroy();
    await expect.poll(() => filesOn(host), { timeout: 30_000 }).toBe("./old");
  });
});
