import { execFileSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { chmodSync, mkdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type Files, type Project, project, STEMFORM } from "../rig/project.ts";
import { needsSeparateHosts, type SeparateHost, separateHost, startSeparateHost } from "../rig/separate-host.ts";
import { tool } from "../rig/tools.ts";

const USERS = { deploy: { sudo: true, groups: ["team"] }, reader: {}, mate: { groups: ["team"] } };
const suite = needsSeparateHosts("busybox", "setfacl", "setfattr", "chattr");

function uploading(host: SeparateHost, body: string, files: Files = {}) {
  return project({ "main.tf": `provisioner "file" "a" {\n${host.connection()}\n${body}\n}`, ...files });
}

/** Each file below a folder of the host, with what `format` says of it. */
function listing(host: SeparateHost, folder: string, format: string) {
  const lines = host.sh(`cd ${folder}; find . -exec stat -c '%n ${format}' {} +`).trim().split("\n");
  return Object.fromEntries(lines.map((line) => line.replace("./", "").split(/ (.*)/, 2)));
}

function sameFiles(work: Project, source: string, host: SeparateHost, destination: string) {
  execFileSync("diff", ["-r", work.path(source), host.path(destination)]);
}

/** Enough small files in one folder to travel as an archive. */
function manyIn(folder: string, size = 10): Files {
  return Object.fromEntries(Array.from({ length: 210 }, (_, n) => [`${folder}/${n}`, randomBytes(size)]));
}

/** A file `f` as root sets it up, whether sudo writes it, and whether it can be replaced in one step. */
const EXISTING: [name: string, setUp: string, sudo: boolean, atomic: boolean][] = [
  ["a private file with one ACL reader", "chmod 600 f; chgrp team f; setfacl -m u:reader:r f", true, true],
  ["a file without the ACL that its folder gives new ones", "chmod 640 f; setfacl -dm u:reader:r .", true, true],
  [
    "a read-only file with attributes",
    "setfattr -n user.origin -v kept f; chown deploy: . f; chmod 444 f",
    false,
    true,
  ],
  ["a set-id program", "chown deploy: . f; chmod 6755 f", false, true],
  ["a file with a flag", "chattr +d f", true, false],
  ["a file with a hard link", "ln f other", true, false],
  ["a read-only, set-id file with a hard link", "ln f other; chown deploy: . f; chmod 4555 f", false, false],
  ["a mount point", "mv f other; touch f; mount --bind other f", true, false],
  ["a file that is mounted elsewhere", "touch other; mount --bind f other", true, false],
  ["a link to a private file", "mv f other; chmod 600 other; ln -s other f", true, true],
  ["somebody else's file that the group may write", "chown deploy .; chown mate:team f; chmod 660 f", false, false],
  ["a file in a folder that is not the user's", "chown deploy f", false, false],
];

suite("an upload", () => {
  describe.for(["GNU", "BusyBox"])("on a host with %s tools", (tools) => {
    let host: SeparateHost;
    const folders = EXISTING.map((_, index) => `/srv/${index}`);
    const allButContent = (folder: string) =>
      host.sh(`cd ${folder}; stat -c '%n %F %a %U:%G %h' *; ls -A; getfattr -d -m - *; lsattr "$(readlink -f f)"`);
    const inode = (folder: string) => host.sh(`stat -L -c %i ${folder}/f`);
    const before: { facts: string; inode: string }[] = [];
    let work: Project;

    beforeAll(async () => {
      host = await startSeparateHost({ users: USERS, busybox: tools === "BusyBox" });
      const blocks = EXISTING.map(([, setUp, sudo], index) => {
        host.sh(`mkdir ${folders[index]}; cd ${folders[index]}; echo the old and longer text >f; ${setUp}`);
        before.push({ facts: allButContent(folders[index]), inode: inode(folders[index]) });
        return `provisioner "file" "f${index}" {
          ${host.connection()}
          content     = "new"
          destination = "${folders[index]}/f"
          sudo        = ${sudo}
        }`;
      });
      work = await project({ "main.tf": blocks.join("\n") });
      await work.apply();
    });
    afterAll(() => host?.stop());

    test.for(EXISTING.map(([name, , , atomic], index) => ({ name, atomic, index })))(
      "changes only the content of $name",
      ({ atomic, index }) => {
        const folder = folders[index];
        expect(new Set(host.sh(`for file in ${folder}/*; do cat $file; echo; done`).trim().split("\n"))).toEqual(
          new Set(["new"]),
        );
        expect(allButContent(folder)).toBe(before[index].facts);
        expect(inode(folder) !== before[index].inode).toBe(atomic && tools === "GNU");
      },
    );

    test("leaves no drift and no temporary file", async () => {
      expect((await work.run("plan -detailed-exitcode")).code).toBe(0);
      expect(host.sh("find /srv /tmp /var/tmp /home -name '.stemform*'")).toBe("");
    });

    test("replaces a program that is running", async () => {
      host.sh(`cat ${tool("busybox")} >/opt/sleep; chown mate:team /opt/sleep; chmod 750 /opt/sleep; /opt/sleep 300 >/dev/null 2>&1 &
        until [ "$(readlink /proc/$!/exe)" = /opt/sleep ]; do sleep 0.05; done`);
      await (await uploading(host, 'content = "new"\ndestination = "/opt/sleep"\nsudo = true')).apply();
      expect(host.sh("cat /opt/sleep; stat -c ' %a %U:%G' /opt/sleep")).toBe("new 750 mate:team\n");
    });

    test("gives a new file its folder's group and default ACL, as any program would", async () => {
      host.sh("cd /opt; mkdir shared; chown deploy:team shared; chmod 2775 shared; setfacl -dm u:reader:r shared");
      await (await uploading(host, 'source = "new/"\ndestination = "/opt/shared"', { "new/sub/in/f": "x" })).apply();
      const facts = (name: string) => host.sh(`cd /opt/shared/sub/in; stat -c '%a %G' ${name}; getfacl -c ${name}`);
      host.sh("touch /opt/shared/sub/in/by-hand");
      expect(facts("f")).toBe(facts("by-hand"));
      expect(facts("f")).toMatch(/team[\s\S]*reader/);
    });

    test.for([
      ["the umask", "plain", ":", /^644 /],
      ["a default ACL", "listed", "chmod 2775 .; setfacl -dm u:reader:rw,o::- .", /^660 team[\s\S]*reader/],
    ] as const)("of many files gives each what %s gives a single one", async ([, name, setUp, expected]) => {
      host.sh(`mkdir /opt/${name}; cd /opt/${name}; chown deploy:team .; ${setUp}`);
      const long = "l".repeat(100);
      const odd = { [`new/sub/${long}`]: "x", "new/sub/-it's a $x\\é\n": "odd", "new/sub/empty": "" };
      const body = `source = "new/"\ndestination = "/opt/${name}"\nsudo = true`;
      const many = await uploading(host, body, { ...manyIn("new/sub", 512), ...odd });
      await many.apply();
      sameFiles(many, "new", host, `/opt/${name}`);
      const facts = (file: string) => host.sh(`cd /opt/${name}/sub; stat -c '%a %G %U' ${file}; getfacl -c ${file}`);
      expect(facts("7")).toBe(facts(long));
      expect(facts("7")).toMatch(expected);
    });

    const [large, empty] = [() => randomBytes(20_000), () => ""];
    test.for([
      ["their archive", "256k", "cat", large, large],
      ["the first of them", "3m", "tar", large, empty],
      ["the last of them", "3m", "tar", empty, large],
    ] as const)(
      "of many files installs none without room for %s, and all once there is",
      async ([, room, program, ...halves]) => {
        host.sh(`mount -t tmpfs -o size=${room} tmpfs /mnt`);
        const files = Array.from({ length: 210 }, (_, n) => [`new/${100 + n}`, halves[n < 105 ? 0 : 1]()]);
        const many = await uploading(
          host,
          'source = "new/"\ndestination = "/mnt"\nsudo = true',
          Object.fromEntries(files),
        );
        expect((await many.tryApply()).stderr).toMatch(
          new RegExp(String.raw`could not write /mnt/100 and\s+209\s+more:\s+${program}:.*(No\s+space|wrote)`, "is"),
        );
        await expect.poll(() => host.sh("ls -A /mnt"), { timeout: 30_000 }).toBe("");
        host.sh("mount -o remount,size=16m /mnt");
        await many.apply();
        sameFiles(many, "new", host, "/mnt");
        host.sh("umount /mnt");
      },
    );

    test("of many files needs no more than 32 MiB of room beside them", async () => {
      // The files take 63 MiB. Two full archives hold 2,016 of them, so the third has one.
      host.sh("mount -t tmpfs -o size=96m tmpfs /mnt");
      const files = Array.from({ length: 2017 }, (_, n) => [`new/${n}`, randomBytes(32_768)]);
      const many = await uploading(
        host,
        'source = "new/"\ndestination = "/mnt"\nsudo = true',
        Object.fromEntries(files),
      );
      await many.apply();
      sameFiles(many, "new", host, "/mnt");
      host.sh("umount /mnt");
    });

    test("of a folder is exact for every size and name, and sends again only what differs", async () => {
      const sizes = [0, 1, 32_768, 32_769, 50_000, 700_000, 5_000_000];
      const files: Files = { "site/-it's a $x\\é\n/-rf": "odd", "site/.hidden": "h" };
      for (const folder of ["a", "b/c"]) for (const size of sizes) files[`site/${folder}/${size}`] = randomBytes(size);
      for (let n = 0; n < 210; n++) files[`site/many/${n}`] = `page ${n}\n`;
      const site = await uploading(host, 'source = "site"\ndestination = "~/www"', files);
      await site.apply();
      sameFiles(site, "site", host, "www/site");
      host.sh(`cd ${host.home}/www; find . -type f -exec touch -d '2001-01-01 00:00' {} +; echo drifted >site/many/9`);
      site.write({
        "site/many/7": "edited",
        "site/many/8": "too",
        "site/a/50000": randomBytes(60_000),
        "site/new": "",
      });
      await site.apply();
      sameFiles(site, "site", host, "www/site");
      const written = host.sh(`cd ${host.home}/www/site; find . -type f -mtime -1 | sort`);
      expect(written).toBe("./a/50000\n./many/7\n./many/8\n./many/9\n./new\n");
      expect((await site.run("plan -detailed-exitcode")).code).toBe(0);
      await site.destroy();
      expect(host.sh(`find ${host.home}/www -type f`)).toBe("");
    });

    test("of many files notices the one that has another owner, or cannot be read", async () => {
      const pages = Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`pages/${n + 10}`, `page ${n}`]));
      const site = await uploading(host, 'source = "pages"\ndestination = "."', pages);
      const drifted = async () => (await site.run("plan")).stdout.match(/pages\/\d+ \(.*?\)/g);
      await site.apply();
      host.sh(`chown reader ${host.home}/pages/20`);
      const owner = expect.stringMatching(/^pages\/20 \(owner changed from deploy:\w+ to reader:\w+\)/);
      expect(await drifted()).toEqual([owner]);
      host.sh(`chmod 600 ${host.home}/pages/30; chown reader ${host.home}/pages/3[01]`);
      expect(await drifted()).toEqual([owner, "pages/30 (is gone)", expect.stringContaining("pages/31 (owner")]);
    });
  });

  test.for([false, true])("leaves the old content on a full disk, in place or not (BusyBox: %s)", async (busybox) => {
    const host = await separateHost({ busybox });
    host.sh("mount -t tmpfs -o size=256k tmpfs /mnt; cd /mnt; echo old >plain; echo old >linked; ln linked other");
    for (const [name, size] of [
      ["plain", 400_000],
      ["linked", 200_000],
    ] as const) {
      const work = await uploading(host, `source = "big"\ndestination = "/mnt/${name}"\nsudo = true`, {
        big: randomBytes(size),
      });
      expect((await work.tryApply()).stderr).toMatch(new RegExp(`could not write /mnt/${name}:[^]*No\\s+space`));
      await expect
        .poll(() => host.sh(`cat /mnt/${name}; ls -A /mnt`), { timeout: 30_000 })
        .toBe("old\nlinked\nother\nplain\n");
    }
  });

  test("of many files installs none if their archive arrives without its last files", async () => {
    const host = await separateHost();
    // The cut falls between two files, where tar would see nothing wrong.
    host.sh(`cd /usr/local/bin; echo '/usr/bin/head "$@" | /usr/bin/head -c -10240' >head; chmod +x head`);
    const work = await uploading(host, 'source = "new"\ndestination = "."', manyIn("new", 512));
    expect((await work.tryApply()).stderr).toMatch(/could not write new\/0 and 209 more: the transfer was cut short/);
    await expect.poll(() => host.sh(`ls -A ${host.home}/new`), { timeout: 30_000 }).toBe("");
    host.sh("rm /usr/local/bin/head");
    await work.apply();
    sameFiles(work, "new", host, "new");
  });

  test("reaches a container that has the file mounted, and the target of a link that leads nowhere yet", async () => {
    const host = await separateHost({
      setUp: "echo old >/etc/app.conf; touch /opt/inside; ln -s ../opt/target /etc/link",
    });
    const container =
      host.sh(`unshare --mount sh -c 'mount --bind /etc/app.conf /opt/inside; exec sleep 300' >/dev/null 2>&1 &
      until [ -s /proc/$!/root/opt/inside ]; do sleep 0.05; done; echo $!`);
    for (const path of ["/etc/app.conf", "/etc/link"]) {
      await (await uploading(host, `content = "new"\ndestination = "${path}"\nsudo = true`)).apply();
    }
    expect(host.sh(`cat /proc/${container.trim()}/root/opt/inside /opt/target; readlink /etc/link`)).toBe(
      "newnew../opt/target\n",
    );
  });

  test('with mode = "preserve" gives each file and folder its own, and follows a change', async () => {
    const host = await separateHost();
    const modes = { ".": "750", run: "755", key: "600", frozen: "555", "frozen/note": "444" };
    const files = { "app/run": "run", "app/key": "the-secret-key", "app/frozen/note": "note" };
    const work = await uploading(host, 'source = "app"\ndestination = "."\nmode = "preserve"', files);
    for (const [name, mode] of Object.entries(modes)) chmodSync(work.path(`app/${name}`), mode);
    const { stdout } = await work.apply();
    expect(listing(host, `${host.home}/app`, "%a")).toEqual(modes);
    expect(stdout + work.read("terraform.tfstate")).not.toContain("the-secret-key");

    work.write({ "app/frozen/later": "later" });
    chmodSync(work.path("app/run"), "700");
    host.sh(`chmod 644 ${host.home}/app/key`);
    expect((await work.apply()).stdout).toMatch(/file "app\/run" mode += "0755" -> "0700"/);
    expect(listing(host, `${host.home}/app`, "%a")).toEqual({ ...modes, run: "700", "frozen/later": "644" });
    expect((await work.run("plan -detailed-exitcode")).code).toBe(0);

    work.write({ "main.tf": work.read("main.tf").replace('"app"', '"app/"') });
    await work.apply();
    expect(listing(host, host.home, "%a")).toMatchObject({ ".": "755", key: "600" });
  });

  test("of many files in new folders follows an edit, drift and a destroy, file by file", async () => {
    const host = await separateHost({ users: USERS, setUp: "chgrp team /srv; chmod 2775 /srv" });
    const pages = Object.fromEntries(
      Array.from({ length: 120 }, (_, n) => [`site/it's $part ${n % 3}/${n}`, `page ${n}`]),
    );
    const work = await uploading(host, 'source = "site"\ndestination = "/srv"\nmode = "0640"', pages);
    await work.apply();
    expect(
      host.sh("find /srv/site -type f -exec stat -c '%a %G' {} + | uniq -c; find /srv -name '.stem*'").trim(),
    ).toBe("120 640 team");
    expect((await work.run("plan -detailed-exitcode")).code).toBe(0);

    writeFileSync(work.path("site/it's $part 1/7"), "edited");
    expect((await work.apply()).stdout.match(/~ file ".*"/g)).toEqual([`~ file "/srv/site/it's $part 1/7"`]);
    expect(host.read("/srv/site/it's $part 1/7")).toBe("edited");
    host.sh("cd /srv/site/it*2; echo defaced >8");
    expect((await work.run("plan")).stdout).toMatch(/2\/8\s+\(content\s+changed\)/);

    await work.run("destroy -auto-approve");
    expect(host.sh("find /srv -type f")).toBe("");
  });

  test("keeps the plans for many files short, and says what becomes of them", async () => {
    const host = await separateHost({ setUp: "mkdir -m 777 /srv/site" });
    const pages = Object.fromEntries(Array.from({ length: 250 }, (_, n) => [`site/${n}`, `page ${n}`]));
    const work = await uploading(host, 'source = "site"\ndestination = "/srv"', pages);
    const { stdout } = await work.run("plan -out=plan");
    expect(stdout.match(/\+ file "/g)).toHaveLength(10);
    expect(stdout).toMatch(/\(24\d more lines about its files hidden\)/);
    expect((await work.run("show -json plan")).stdout).toContain("/srv/site/99");

    await work.apply();
    host.sh("chmod 600 /srv/site/*");
    const drifted = (await work.run("plan")).stdout;
    expect(drifted).toMatch(/0600\) and 230 more\)/);
    expect(drifted).toMatch(/does not set the mode or owner that changed, so that stays: \/srv\/site\/0, /);

    work.write({ ...manyIn("site/more"), "site/7": "edited" });
    const grown = (await work.run("plan")).stdout;
    expect(grown.match(/\+ file "/g)).toHaveLength(10);
    expect(grown).toContain('~ file "/srv/site/7"');
    expect((await work.run("plan -destroy")).stdout).toMatch(/deletes what it created .*site\/10 and 247 more/);
  });

  test("makes one new folder that two paths lead to", async () => {
    const host = await separateHost({ setUp: "mkdir -m 777 /srv/site; ln -s . /srv/site/same" });
    const work = await uploading(host, 'source = "site"\ndestination = "/srv"', {
      "site/new/a": "a",
      "site/same/new/b": "b",
    });
    await work.apply();
    expect(host.sh("ls -A /srv/site/new")).toBe("a\nb\n");
  });

  test.for([false, true])("merges new folders with those that appear meanwhile (BusyBox: %s)", async (busybox) => {
    const host = await separateHost({ busybox, setUp: "mkdir -m 777 /srv/site; ln -s . /srv/site/same" });
    const names = ["new/in/a", "new/in/deep/b", "same/new/in/.c", "same/new/in/deep/d", "same/new/in/other/e"];
    const files = Object.fromEntries(names.map((name) => [`site/${name}`, name]));
    const work = await uploading(host, 'source = "site"\ndestination = "/srv"\nmode = "0640"', files);
    mkdirSync(work.path("site/new/in/empty"));
    await work.apply();
    expect(
      Object.keys(listing(host, "/srv/site/new/in", "%a"))
        .sort()
        .join(" "),
    ).toBe(". .c a deep deep/b deep/d empty other other/e");
    expect(host.sh("ls -A /srv/site/new; find /srv/site/new -type f ! -perm 640")).toBe("in\n");
    expect((await work.run("plan -detailed-exitcode")).code).toBe(0);
  });

  test("of a folder that fails halfway still knows which files it created", async () => {
    const host = await separateHost({
      setUp: "cd /home/deploy; mkdir -p s/b; echo old >s/kept; chown deploy s s/kept",
    });
    const files = { "s/a/1": "1", "s/a/2": "2", "s/b/3": "3", "s/c/4": "4", "s/kept": "new" };
    const work = await uploading(host, 'source = "s"\ndestination = "."', files);
    expect((await work.tryApply()).stderr).toContain("could not write s/b/3: Permission denied");
    host.sh("chown deploy /home/deploy/s/b");
    await work.apply();
    await work.destroy();
    expect(host.sh("find /home/deploy/s /tmp -type f")).toBe("/home/deploy/s/kept\n");
  });

  test("needs no stat or tar on the host, also to notice drift", async () => {
    const host = await separateHost({ without: ["stat", "tar"], setUp: "echo old >/opt/a; chmod 4751 /opt/a" });
    const work = await uploading(host, 'source = "new/"\ndestination = "/opt"\nsudo = true', {
      "new/a": "a",
      "new/B": "b",
      ...manyIn("new/many"),
    });
    await work.apply();
    expect(host.sh("cat /opt/a /opt/B")).toBe("ab");
    sameFiles(work, "new/many", host, "/opt/many");
    expect((await work.run("plan -detailed-exitcode")).code).toBe(0);
    host.sh("chmod 640 /opt/a");
    expect((await work.ok("plan")).stdout).toContain("/opt/a (mode changed from 4751 to 0640)");
  });

  test.for([
    ["the usual state", ""],
    ["a state of its own", 'terraform {\n  backend "local" { path = "data/prod.json" }\n}'],
  ])("of the project's own folder leaves out saved plans and %s", async ([, backend]) => {
    const host = await separateHost();
    const files = { "backend.tf": backend, "data/app.zip": "PK\x03\x04", "fixtures/terraform.tfstate": "a fixture" };
    const work = await uploading(host, 'source = "./"\ndestination = "copy"', files);
    await work.ok("init");
    await work.ok("plan -out=data/saved");
    await work.ok("apply data/saved");
    await work.apply({}, "-replace=provisioner.a");
    expect(host.sh(`cd ${host.home}/copy; find . -type f | sort`).split(/\s+/)).toEqual([
      ...["./backend.tf", "./data/app.zip", "./fixtures/terraform.tfstate", "./main.tf", ""],
    ]);
    expect((await work.run("plan -detailed-exitcode")).code).toBe(0);
  });

  test("to $HOME makes a folder of that name, with a warning", async () => {
    const host = await separateHost();
    const { stdout, stderr } = await (await uploading(host, 'content = "x"\ndestination = "$HOME/a"')).apply();
    expect((stdout + stderr).match(/Warning: Variable in a destination[\s\S]*?~\//g)).toHaveLength(1);
    expect(host.read("$HOME/a")).toBe("x");
  });

  test("of more than 2 GiB is hashed and sent in flat memory", async () => {
    const host = await separateHost();
    const size = 2 ** 31 + 4096;
    const work = await uploading(host, 'source = "image"\ndestination = "image"\ntriggers = filesha256("image")', {
      image: "start",
      "peak.cjs": 'process.on("exit", () => console.log(`peak ${process.resourceUsage().maxRSS}`))',
    });
    truncateSync(work.path("image"), size);
    const { stdout, code } = await work.start(process.execPath, [
      "-r",
      "./peak.cjs",
      STEMFORM,
      "apply",
      "-auto-approve",
    ]).result;
    expect(code).toBe(0);
    execFileSync("cmp", [work.path("image"), host.path("image")]);
    expect(Number(/peak (\d+)/.exec(stdout)?.[1]) / 1024).toBeLessThan(200);
  });
});

test("a source that a step rewrites is hashed again, even with its old size and time", async () => {
  const upload = 'source = "data"\ndestination = "copy"\nconnection { type = "local" }';
  const work = await project({
    data: "old",
    "main.tf": `
      provisioner "file" "before" {\n${upload}\n}
      provisioner "local-exec" "rewrite" {
        depends_on = [provisioner.before]
        command    = "cp -p data was; printf new >data; touch -r was data; sleep 2"
      }
      provisioner "file" "after" {\ndepends_on = [provisioner.rewrite]\n${upload}\n}`,
  });
  // Only the hash of a file that has stood still for two seconds is remembered.
  await new Promise((resolve) => setTimeout(resolve, 2000));
  await work.apply();
  expect(work.read("copy")).toBe("new");
});

test("a plan names a large folder's changed file, and no file while a step may yet write them", async () => {
  const work = await project({
    ...manyIn("site"),
    "main.tf": `
      variable "build" { default = 1 }
      provisioner "local-exec" "build" { command = "true \${var.build}" }
      provisioner "file" "a" {
        depends_on  = [provisioner.build]
        source      = "site"
        destination = "copy"
        connection { type = "local" }
      }`,
  });
  await work.apply();
  work.write({ "site/7": "x" });
  const fileLines = async (flags: string) => (await work.ok(`plan${flags}`)).stdout.match(/[+~] file .*/g);
  expect(await fileLines("")).toEqual(['~ file "copy/site/7" = (not shown) -> (not shown)']);
  expect(await fileLines(" -var build=2")).toEqual([expect.stringMatching(/^\+ file += \(known after apply\)$/)]);
});

test.runIf(process.platform === "linux")("a source that misstates its size is read to its end", async () => {
  const upload = 'source = "/proc/version"\ndestination = "copy"\nconnection { type = "local" }';
  const work = await project({ "main.tf": `provisioner "file" "a" {\n${upload}\n}` });
  await work.apply();
  expect(work.read("copy")).toBe(readFileSync("/proc/version", "utf8"));
});

test("a file's hash does not depend on how it is read", async () => {
  const content = randomBytes(2_500_000);
  const work = await project({ "main.tf": 'output "hash" { value = filemd5("data") }', data: content });
  await work.apply();
  expect(await work.outputs()).toEqual({ hash: createHash("md5").update(content).digest("hex") });
});

test('mode = "preserve" needs a source', async () => {
  const text =
    'provisioner "file" "a" {\ncontent = "x"\ndestination = "a"\nmode = "preserve"\nconnection { type = "local" }\n}';
  expect((await (await project({ "main.tf": text })).run("validate")).stderr).toMatch(
    /line 4[\s\S]*Only a source has a mode/,
  );
});
