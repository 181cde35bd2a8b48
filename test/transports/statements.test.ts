import { expect, test } from "vitest";
import { splitStatements } from "../../src/transports/shell/statements.ts";

const POSIX = [
  "echo a; echo b",
  "echo a;",
  "echo a\\;",
  "true &",
  "echo 'two\nlines # fi'",
  'echo "a\n$(echo ")\n") ${x:-"}\n"} it\'s"',
  "echo `echo a\necho b`",
  "echo a \\\n  b",
  "echo a#b $# ${#x}",
  "true &&\n\n  # note\n  echo b ||\n echo c",
  "echo a |\n tr a b",
  "if true\nthen echo fi\nelif false; then :\nelse\n echo if; fi",
  "for i in do done\ndo\n echo $i\ndone",
  "while false; do :; done >/dev/null",
  "case if in\n (done) echo a ;;\n if | for) echo esac\n ;;\n *) :\nesac",
  "echo $(case a in a) echo b;; esac\n)",
  "f()\n{\n echo in f\n}",
  "g() (\n echo in g\n)",
  "{ echo }\n if true; then :; fi }",
  "( echo a\n) 2>&1",
  "echo $((1 << 2\n)) $(( (1 + 2) * 3 ))",
  "x=$(cat <<E\n)'\nE\n)",
];
const BASH = [
  "a=(\n 1 if\n)",
  "b=()",
  "function h\n{\n :\n}",
  "function k { if :; then :\nfi; }",
  "[[ a == a &&\n b ]]",
  "cat <<< a",
  "echo $'it\\'s\n' $$'a\\'",
  "(( 1 << 2 ))",
  "cat <(echo a\n)",
  "for ((i = 0; i < 1; i++)); do\n:\ndone",
];

test.each([...POSIX, ...BASH])("%j is one statement", (text) => {
  const script = `first # it's\n\n  ${text}\nlast\n`;
  expect(splitStatements(script).map(({ start, end }) => script.slice(start, end))).toEqual(["first", text, "last"]);
});

test.each(["echo 'open\nmore", "cat <<E\nmore", "if true; then\nmore", "echo )\nmore", "fi\nmore", "echo a (b)\nmore"])(
  "all from %j on is left to the shell",
  (text) => {
    expect(splitStatements(`first\n${text}\n`)).toEqual([
      { start: 0, end: 5 },
      { start: 6, end: text.length + 7 },
    ]);
  },
);

test("nothing after an exit is read, since it may be a payload", () => {
  expect(splitStatements("first\nexit 0\nit's\nmore\n")).toHaveLength(2);
});
