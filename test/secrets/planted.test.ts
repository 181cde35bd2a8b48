import { randomBytes } from "node:crypto";
import { chmodSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { decodePlanFile } from "../../src/engine/model/plan-file.ts";
import { withFakeProvider } from "../rig/fake-provider.ts";
import { type Files, project } from "../rig/project.ts";
import { needsSeparateHosts, separateHost } from "../rig/separate-host.ts";
import { CAN_ADD_USERS, makeKey, startHosts } from "../rig/sshd.ts";
import { needs } from "../rig/tools.ts";
import { CARELESS, configuration, sudoConfiguration } from "./planted-configuration.ts";

const fresh = () => randomBytes(12).toString("hex");

/** The names of the secrets of which the text holds any eight characters in a row. */
function found(secrets: Record<string, string>, text: string) {
  const leaks = (line: string) => [...line.slice(7)].some((_, at) => text.includes(line.slice(at, at + 8)));
  return Object.keys(secrets).filter((name) => secrets[name].split("\n").some(leaks));
}

function filesUnder(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    return entry.isDirectory() ? filesUnder(path) : entry.isFile() && !path.includes("/providers/") ? [path] : [];
  });
}

function contentOf(path: string) {
  const bytes = readFileSync(path);
  if (!path.endsWith(".plan")) return bytes.toString("latin1");
  const flatten = (_: string, part: unknown) =>
    part instanceof Map || part instanceof Set ? [...part] : typeof part === "bigint" ? String(part) : part;
  return JSON.stringify(decodePlanFile(bytes, path), flatten);
}

needs("sshd", "plugins")("planted secrets", () => {
  test("are in no output, process list or file, but for the private ones that must hold them", async () => {
    const [token, fleeting, password] = [fresh(), fresh(), fresh()];
    const lines = `${fresh()}\n${fresh()}\n${fresh()}`;
    const here = await project({ "careless.sh": CARELESS });
    const outside = await project({ seen: "" });
    const [temporary, remoteTemporary] = ["temporary", "remote"].map((name) => outside.path(name));
    for (const folder of [temporary, remoteTemporary]) mkdirSync(folder);
    for (const path of [outside.dir, outside.path("seen"), remoteTemporary]) chmodSync(path, 0o777);
    const rig = await startHosts(1, {
      newUser: CAN_ADD_USERS ? { sudo: true, password } : undefined,
      environment: { TMPDIR: remoteTemporary },
    });
    onTestFinished(rig.stop);
    const [{ address: host, port, home }] = rig.hosts;
    const place = { host, port, user: rig.user, keyPath: rig.privateKeyPath, seen: outside.path("seen") };
    here.write({ "main.tf": configuration(place) });
    const variables = { token, lines, fleeting, password, privileged: String(CAN_ADD_USERS) };
    for (const [name, value] of Object.entries(variables)) here.env[`TF_VAR_${name}`] = value;
    Object.assign(here.env, { TMPDIR: temporary, XDG_CACHE_HOME: outside.path("cache") });

    // These lines of a key file hold its private half.
    const key = rig.privateKey.split("\n").slice(4, 5).join("").slice(0, 40);
    const secrets: Record<string, string> = { token, lines, fleeting, password, key };
    const printed: [string, string][] = [];
    const run = async (args: string, code = 0) => {
      const { stdout, stderr, ...result } = await here.run(args);
      expect(result.code, `${args}\n${stdout}${stderr}`).toBe(code);
      printed.push([args, stdout + stderr]);
      return stdout + stderr;
    };
    const holders = new Set<string>();
    const search = () => {
      for (const [args, text] of printed.splice(0)) expect(found(secrets, text), `${args}\n${text}`).toEqual([]);
      for (const path of [here.dir, outside.dir, home].flatMap(filesUnder)) {
        const names = found(secrets, contentOf(path));
        if (names.length === 0) continue;
        expect(lstatSync(path).mode & 0o777, `${path} holds ${names}`).toBe(0o600);
        if (path === join(home, "uploaded")) continue;
        expect(
          names.filter((name) => ["fleeting", "password", "key"].includes(name)),
          path,
        ).toEqual([]);
        holders.add(relative(here.dir, path));
      }
      expect(found(secrets, rig.log())).toEqual([]);
      expect([temporary, remoteTemporary].flatMap((folder) => readdirSync(folder))).toEqual([]);
    };

    await run("init");
    await run("plan -out=first.plan");
    await run("show first.plan");
    const applied = await run("apply -report=first.html first.plan");
    for (const name of ["TOKEN", "LINES_", "FLEETING", "GENERATED", "MINTED"]) {
      expect(applied.split(`${name} is (sensitive value)`)).toHaveLength(6);
    }
    const { GENERATED: generated, MINTED: minted } = (await here.outputs()).token as Record<string, string>;
    Object.assign(secrets, { generated, minted });
    expect(found(secrets, readFileSync(join(home, "uploaded"), "utf8"))).toHaveLength(5);
    for (const args of ["show", "output", "state show provisioner.remote", "inventory --list"]) await run(args);
    expect(await run("exec terraform_data.machine -- cat uploaded")).toContain("MINTED='(sensitive value)'");
    search();

    // A new value, so that the plan has an old and a new one to hide, and the undo on record knows only the old one.
    secrets.second = fresh();
    here.env.TF_VAR_token = secrets.second;
    await run("plan -json -var=round=2");
    writeFileSync(join(home, "refuse"), "");
    const failing = "-var=round=2 -var=status=3 -var=patience=2s";
    expect(await run(`apply -auto-approve ${failing} -report=failed.html`, 1)).toContain("provisioner.remote failed");
    expect(await run(`apply -auto-approve ${failing} -json`, 1)).toContain("run_errored");
    expect(await run("verify -var=patience=2s -junit-xml=checks.xml", 1)).toContain("TOKEN is (sensitive value)");
    expect(here.read("checks.xml")).toContain("(sensitive value)");
    await run("verify -var=patience=2s -json", 1);
    expect(await run("logs -all provisioner.remote")).toContain("GENERATED is (sensitive value)");
    await run("report");
    expect(await run("destroy -auto-approve", 1)).toContain("Undoing provisioner.remote failed");
    search();

    rmSync(join(home, "refuse"));
    here.env.TF_VAR_token = "a third value";
    expect(await run("destroy -auto-approve -json")).toContain("TOKEN is (sensitive value)");
    search();
    expect([...holders].sort()).toEqual(["first.plan", "terraform.tfstate", "terraform.tfstate.backup"]);
    expect(outside.read("seen")).toContain("sshd");
  });

  test("a login that is refused shows neither password, key nor passphrase", async () => {
    const rig = await startHosts(1);
    onTestFinished(rig.stop);
    const here = await project();
    const [password, passphrase] = [fresh(), fresh()];
    const { privateKey } = makeKey(here.path("id"), "ed25519", "-N", passphrase, "-a", "1");
    const connect = (name: string, credentials: string) => `
      provisioner "remote-exec" "${name}" {
        inline = ["true"]
        connection {
          host    = "${rig.hosts[0].address}"
          port    = ${rig.hosts[0].port}
          agent   = false
          timeout = "1s"
          ${credentials}
        }
      }`;
    const blocks = [
      connect("password", "password = var.password"),
      connect("unknown", 'private_key = file("id")\npassphrase = var.passphrase'),
      connect("locked", 'private_key = file("id")\npassphrase = var.password'),
      connect("cut", 'private_key = substr(file("id"), 0, 380)'),
    ];
    here.write({ "main.tf": `variable "password" {}\nvariable "passphrase" {}\n${blocks.join("\n")}` });
    Object.assign(here.env, { TF_VAR_password: password, TF_VAR_passphrase: passphrase });
    const { code, stdout, stderr } = await here.tryApply();
    expect([code, stderr.match(/Error: provisioner/g)?.length]).toEqual([1, 4]);
    const kept = filesUnder(here.dir).filter((path) => path !== here.path("id"));
    const secrets = { password, passphrase, key: privateKey.split("\n")[4] };
    expect(found(secrets, [stdout, stderr, ...kept.map(contentOf)].join("\n"))).toEqual([]);
  });
});

needsSeparateHosts()("a planted sudo_password", () => {
  test.for(["!requiretty", "requiretty, use_pty"])("is nowhere, here or on the host, under %s", async (options) => {
    const [password, wrong] = [fresh(), fresh()];
    const host = await separateHost({
      users: { deploy: { sudo: "password", password }, app: {} },
      sudoers: [`Defaults ${options}, logfile=/var/log/sudo.log, log_input, log_output, !compress_io`],
    });
    // It comes from a file and has no mark, so no masking hides a leak.
    const outside = await project({ password });
    const here = await project({ "main.tf": sudoConfiguration(host.connectionArguments(), outside.path("password")) });
    const run = async (args: string, code = 0) => {
      const { stdout, stderr, ...result } = await here.run(args);
      expect(result.code, `${args}\n${stdout}${stderr}`).toBe(code);
      const places = [here.dir, ...["/home", "/root", "/srv", "/tmp", "/var/log"].map((folder) => host.path(folder))];
      const texts = [[args, stdout + stderr], ...places.flatMap(filesUnder).map((path) => [path, contentOf(path)])];
      for (const [place, text] of texts) expect(found({ password, wrong }, text), place).toEqual([]);
      return stdout + stderr;
    };

    await run("plan -out=first.plan");
    await run("apply -report=first.html first.plan");
    expect(host.read("/srv/seen")).toMatch(/sudo.-S.*SUDO_USER=deploy/s);
    host.sh("echo edited >/srv/uploaded");
    expect(await run("plan")).toContain("content changed");
    for (const args of ["inventory --list", "exec -sudo terraform_data.machine -- cat", "logs -all"]) await run(args);

    outside.write({ password: wrong });
    expect(await run("verify -json -junit-xml=checks.xml", 1)).toContain("did not accept sudo_password");
    outside.write({ password });
    expect(await run("destroy -auto-approve -json")).toContain("undone by root");
  });
});

const SECRET = fresh();
const DECLARED = 'variable "secret" { sensitive = true }\n';
const local = (expression: string) => ({ "main.tf": `${DECLARED}locals { x = ${expression} }` });
const named = (type: string, body: string) => ({ "main.tf": `${DECLARED}provisioner "${type}" "x" {\n${body}\n}` });

test.each<[string, Files]>([
  [
    "expressions",
    local(`[
      tonumber(var.secret), var.secret + 1, { a = 1 }[var.secret], file(var.secret), jsondecode(var.secret),
      regex("(\${var.secret}", ""), { for n in [1, 2] : var.secret => n }, cidrhost(upper(var.secret), 1),
    ]`),
  ],
  [
    "a validation",
    {
      "main.tf": `variable "secret" {
        sensitive = true
        validation {
          condition     = var.secret == ""
          error_message = "Not \${var.secret}."
        }
      }`,
    },
  ],
  [
    "a variables file with a value of the wrong type",
    { "main.tf": 'variable "n" {\ntype = number\nephemeral = true\n}', "a.auto.tfvars": `n = "${SECRET}"` },
  ],
  ["a variables file that does not parse", { "main.tf": DECLARED, "a.auto.tfvars": `secret = "${SECRET}\n` }],
  ["a missing script", named("remote-exec", 'connection { type = "local" }\nscript = var.secret')],
  ["a working folder", named("local-exec", 'command = "true"\nworking_dir = var.secret')],
  ["an interpreter", named("local-exec", 'command = "true"\ninterpreter = [var.secret]')],
  ["a duration", named("local-exec", 'command = "true"\ntimeout = var.secret')],
  ["an upload", named("file", 'connection { type = "local" }\nsource = var.secret\ndestination = "${path.cwd}/copy"')],
  ["a check's URL", { "main.tf": `${DECLARED}verify "x" {\nhttp { url = "no url \${var.secret}" }\n}` }],
])("an error about %s does not show the secret", async (_, files) => {
  const here = await project(files);
  here.env.TF_VAR_secret = SECRET;
  for (const flags of [[], ["-json"]]) {
    const { code, stdout, stderr } = await here.tryApply({}, ...flags);
    expect([code, found({ SECRET }, (stdout + stderr).toLowerCase())], stdout + stderr).toEqual([1, []]);
  }
  const logs = filesUnder(here.dir).filter((path) => path.includes("/.terraform/"));
  expect(found({ SECRET }, logs.map(contentOf).join("\n"))).toEqual([]);
});

test.each(["validate", "plan", "create"])("a provider that repeats a secret when it fails to %s", async (step) => {
  const here = await project({ "main.tf": `${DECLARED}resource "fake_thing" "x" { name = var.secret }` });
  here.env.TF_VAR_secret = SECRET;
  await withFakeProvider(here, { faults: { [`${step} ${SECRET}`]: "fail" } });
  const { stdout, stderr } = await here.tryApply();
  expect(stderr).toContain(`Injected ${step} failure`);
  expect(found({ SECRET }, stdout + stderr)).toEqual([]);
});
