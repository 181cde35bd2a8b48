import { describe, expect, test } from "vitest";
import { COMMANDS } from "../../src/cli/commands.ts";
import { parseFlags, splitWords } from "../../src/cli/flags.ts";
import { project } from "../rig/project.ts";

const FLAGS = {
  out: { kind: "string", value: "FILE" },
  target: { kind: "list", value: "ADDRESS" },
  lock: { kind: "boolean", default: true },
  parallelism: { kind: "count", default: 10 },
} as const;

describe("flags", () => {
  test("are read as Go reads them", () => {
    const { flags, args } = parseFlags(["-out", "a=b", "--target=x", "-target", "y", "-lock=0", "id", "-7"], FLAGS);
    expect(flags).toEqual({ out: "a=b", target: ["x", "y"], lock: false, parallelism: 10 });
    expect(args).toEqual(["id", "-7"]);
    expect(parseFlags(["a", "--", "-out", "-lock"], FLAGS).args).toEqual(["a", "-out", "-lock"]);
  });

  test.each([
    [["-taget=x"], 'Did you mean "-target"?'],
    [["-out"], "needs a value"],
    [["-lock=maybe"], "true or false"],
    [["-parallelism=0"], "above zero"],
    [["-constructor"], "no option -constructor"],
  ])("%j is refused", (words, message) => expect(() => parseFlags(words, FLAGS)).toThrow(message));

  test("TF_CLI_ARGS is split as a shell would", () => {
    expect(splitWords("X", ` -var 'a=b c' -var=d="e \\"f\\"" g\\ h ''`)).toEqual([
      "-var",
      "a=b c",
      '-var=d=e "f"',
      "g h",
      "",
    ]);
    expect(() => splitWords("X", "'open")).toThrow("not closed");
  });

  test("every example in the help is a command line that its command accepts", async () => {
    for (const { name, load } of COMMANDS) {
      const command = await load?.();
      if (!command) continue;
      expect(command.examples.length, name).toBeGreaterThan(0);
      for (const [line] of command.examples.filter(([text]) => text.startsWith(`stemform ${name} -`))) {
        const words = splitWords("example", line.slice(`stemform ${name}`.length).replace(/ [|>].*/, ""));
        expect(() => parseFlags(words, command.flags), line).not.toThrow();
      }
    }
  });
});

describe("the command line", () => {
  test("suggests, refuses by name, and helps", async () => {
    const here = await project();
    const lines = ["aply", "state lst", "login", "validate -query", "plan dir", "-chdir=nowhere plan"];
    const results = await Promise.all(lines.map((line) => here.run(line)));
    expect(results.map(({ code }) => code)).toEqual(lines.map(() => 1));
    const expected = [
      '"apply"?',
      '"state list"?',
      '"login" is not supported',
      "-query is not supported",
      "-chdir=DIR",
      "nowhere",
    ];
    for (const [index, text] of expected.entries()) expect(results[index].stderr).toContain(text);
    expect((await here.ok("plan -help")).stdout).toMatch(/-detailed-exitcode[\s\S]*Examples:/);
    expect((await here.run([])).code).toBe(127);
  });

  test("takes -chdir, TF_CLI_ARGS and TF_DATA_DIR, and the command line wins", async () => {
    const here = await project({
      "sub/main.tf": `
        variable "a" {}
        variable "b" {}
        output "all" { value = [var.a, var.b, path.cwd] }`,
    });
    const env = { TF_CLI_ARGS_apply: "-auto-approve -var 'a=x y' -var b=1", TF_DATA_DIR: "data" };
    await here.ok("-chdir=sub apply -var b=2", { env });
    expect(JSON.parse((await here.ok("-chdir=sub output -json all")).stdout)).toEqual(["x y", "2", here.dir]);
    expect([here.exists("sub/data"), here.exists("sub/.terraform")]).toEqual([true, false]);
  });

  test("is coloured only on request when piped, and NO_COLOR wins", async () => {
    const here = await project({ "main.tf": 'resource "terraform_data" "a" {}' });
    const coloured = async (line, env) => (await here.ok(line, { env })).stdout.includes("\x1b[");
    expect(await coloured("plan", {})).toBe(false);
    expect(await coloured("plan", { FORCE_COLOR: "1" })).toBe(true);
    expect(await coloured("plan -no-color", { FORCE_COLOR: "1" })).toBe(false);
    expect(await coloured("plan", { FORCE_COLOR: "1", NO_COLOR: "1" })).toBe(false);
  });

  test("completes commands, flags and addresses in bash", async () => {
    const here = await project({ "main.tf": 'provisioner "local-exec" "join" { command = "true" }' });
    const script = `source <(stemform completion bash)
      try() { COMP_LINE=$1 COMP_POINT=\${#1} COMP_WORDBREAKS=' ='; _stemform; echo "\${COMPREPLY[*]}"; }
      try 'stemform ver'; try 'stemform state pu'; try 'stemform apply -au'; try 'stemform plan -target=pro'; try 'stemform logs '`;
    const { stdout } = await here.start("bash", ["-c", script], { input: "" }).result;
    expect(stdout.split("\n")).toEqual([
      "verify version",
      "pull push",
      "-auto-approve",
      "provisioner.join",
      "provisioner.join",
      "",
    ]);
  });
});
