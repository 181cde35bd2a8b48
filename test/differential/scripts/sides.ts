// Runs scripts both ways, by Stemform and by a bare shell, and says what came of each.
import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, readdirSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Project, STEMFORM } from "../../rig/project.ts";
import type { SeparateHost } from "../../rig/separate-host.ts";
import type { Script } from "./corpus.ts";

export interface Way {
  form: "list" | "heredoc" | "script" | "local-exec" | "verify";
  sudo?: boolean;
  pty?: boolean;
}

export interface Trial extends Way {
  script: Script;
}

interface Seen {
  status: number;
  stdout: string[];
  stderr: string[];
}

/** A check shows this many lines, of both streams together, and only when it fails. */
const LINES_OF_A_CHECK = 20;

export class Comparison {
  readonly #project = new Project();

  /** `shell` is the program behind the host's /bin/sh. It stands in for this machine's too, for `local-exec`. */
  constructor(
    readonly host: SeparateHost,
    readonly shell: string,
    readonly trials: Trial[],
  ) {
    for (const [number, trial] of trials.entries()) {
      for (const side of ["ours", "bare"]) {
        const folder = this.#reach(trial, `${side}/${number}`);
        mkdirSync(folder, { recursive: true });
        chmodSync(folder, 0o777);
      }
    }
  }

  async ours() {
    const blocks = this.trials.map((trial, number) => this.#block(trial, number));
    this.#project.write({ "main.tf.json": JSON.stringify(blocks) });
    const apply = [process.execPath, STEMFORM, "apply", "-auto-approve", "-json", "-run-parallelism=3"];
    const { stdout, stderr } = await this.#project.start("unshare", this.#withShell(apply), { input: "" }).result;
    const seen = this.trials.map((): Seen => ({ status: Number.NaN, stdout: [], stderr: [] }));
    for (const { type, hook, diagnostic } of lines(stdout).map((line) => JSON.parse(line))) {
      if (diagnostic && !diagnostic.address) throw new Error(`${JSON.stringify(diagnostic)}\n${stderr}`);
      const one = seen[Number(hook?.resource.resource_name.slice(1))];
      if (type.endsWith("_output")) one[hook.stream as "stdout" | "stderr"].push(hook.output);
      else if (type.endsWith("_complete")) one.status = 0;
      else if (type.endsWith("_errored")) one.status = Number(/^exit status (\d+)/.exec(hook.problem)?.[1]);
    }
    return seen.map((one, number) => this.#outcome("ours", number, one));
  }

  bare() {
    const drivers = { local: "", root: "", [this.host.user]: "" };
    for (const [number, trial] of this.trials.entries()) {
      const { script, form, sudo, pty } = trial;
      const isList = form === "list" || form === "verify";
      const kept = script.lines.slice(0, script.stopsAfter?.[isList ? "list" : "text"]);
      const path = this.#path(trial, `bare/${number}`);
      writeFileSync(this.#reach(trial, `bare/${number}.sh`), `${kept.join("\n")}\n`);
      // Only a text that starts with #! runs without -e.
      const command = kept[0].startsWith("#!") ? `${kept[0].slice(2)}${isList ? " -e" : ""}` : "/bin/sh -e";
      const start = pty
        ? `SHELL=/bin/sh script -qec 'exec ${command} ${path}.sh' /dev/null`
        : `setsid ${command} ${path}.sh`;
      const run = `{ (cd ${path}; ${start.replace(/script|setsid/, "exec $&")}) 2>&3 3>&- 4>&-; echo $? >${path}.status; } 2>/dev/null`;
      drivers[form === "local-exec" ? "local" : sudo ? "root" : this.host.user] +=
        `{ ${run} | cat >${path}.stdout; } 3>&1 </dev/null | cat >${path}.stderr\n`;
    }
    const { local, ...remote } = drivers;
    this.#project.write({ driver: local });
    execFileSync("unshare", this.#withShell(["/bin/bash", this.#project.path("driver")]), {
      env: this.#project.environment(),
    });
    for (const [user, driver] of Object.entries(remote)) {
      writeFileSync(this.host.path("/srv/driver"), driver);
      this.host.sh(`chmod 777 /srv/bare; sudo -H -u ${user} bash /srv/driver`);
    }
    return this.trials.map((trial, number) => {
      const [status, stdout, stderr] = ["status", "stdout", "stderr"].map((name) =>
        readFileSync(this.#reach(trial, `bare/${number}.${name}`), "utf8").replaceAll("\r\n", "\n"),
      );
      return this.#outcome("bare", number, { status: Number(status), stdout: lines(stdout), stderr: lines(stderr) });
    });
  }

  #block(trial: Trial, number: number) {
    const { script, form, sudo, pty } = trial;
    const literal = script.lines.map((line) => line.replace(/[$%]\{/g, (opener) => `${opener[0]}${opener}`));
    const text = `${literal.join("\n")}\n`;
    const { address: host, port, user, privateKey } = this.host;
    const place = { working_dir: this.#path(trial, `ours/${number}`) };
    const remote = { ...place, sudo, connection: { host, port, user, private_key: privateKey, agent: false } };
    const name = `t${number}`;
    if (form === "verify") return { verify: { [name]: { ...remote, inline: literal, timeout: "0s" } } };
    if (form === "script") this.#project.write({ [`${name}.sh`]: `${script.lines.join("\n")}\n` });
    const [type, body] =
      form === "local-exec"
        ? [form, { ...place, command: text }]
        : [
            "remote-exec",
            {
              ...remote,
              pty,
              ...{ list: { inline: literal }, heredoc: { inline: text }, script: { script: `${name}.sh` } }[form],
            },
          ];
    return { provisioner: { [type]: { [name]: { ...body, on_failure: "continue", timeout: "1m" } } } };
  }

  #outcome(side: string, number: number, { status, stdout, stderr }: Seen) {
    const trial = this.trials[number];
    const plain = (text: string) => text.replace(/[^\s:]*(\/\.stemform-[\w-]+\/script0|\/bare\/\d+\.sh)/g, "SCRIPT");
    const folder = this.#reach(trial, `${side}/${number}`);
    const files = readdirSync(folder, { recursive: true, encoding: "utf8" })
      .sort()
      .map((name) => {
        const facts = statSync(join(folder, name));
        const content = facts.isFile() ? plain(readFileSync(join(folder, name), "utf8")) : undefined;
        return { name, mode: facts.mode.toString(8), owner: facts.uid, content };
      });
    if (trial.form !== "verify") return { status, files, stdout: stdout.map(plain), stderr: stderr.map(plain) };
    const both = [...stdout, ...stderr].map(plain).sort();
    return { status, files, printed: status !== 0 && both.length < LINES_OF_A_CHECK ? both : [] };
  }

  #path({ form }: Trial, name: string) {
    return form === "local-exec" ? this.#project.path(name) : `/srv/${name}`;
  }

  #reach(trial: Trial, name: string) {
    return trial.form === "local-exec" ? this.#path(trial, name) : this.host.path(this.#path(trial, name));
  }

  /** Arguments for `unshare`. Only the command sees the mount. */
  #withShell(command: string[]) {
    const bind = 'mount --bind "$1" "$2" && shift 2 && exec "$@"';
    return ["--mount", "/bin/sh", "-c", bind, "sh", this.shell, realpathSync("/bin/sh"), ...command];
  }
}

function lines(text: string) {
  return text === "" ? [] : text.replace(/\n$/, "").split("\n");
}
