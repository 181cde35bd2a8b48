import { expect, test } from "vitest";
import { textOf } from "../../src/diagnostics/range.ts";
import { evaluate, resolve } from "../../src/language/evaluate.ts";
import { withMemory, withVariables } from "../../src/language/scopes.ts";
import { listValue, mapValue, numberValue, objectValue, stringValue, tupleValue } from "../../src/values/construct.ts";
import { withMarks } from "../../src/values/marks.ts";
import { STRING } from "../../src/values/type.ts";
import { SENSITIVE } from "../../src/values/value.ts";
import { parse, scopeOf } from "./evaluate-text.ts";

const SIZE = 300;

/** Counts the reads of any element, by evaluation or by a copy or walk. */
function collections() {
  const work = { reads: 0 };
  const watched = (value) =>
    new Proxy(value, {
      get(target, name) {
        work.reads++;
        return target[name];
      },
    });
  const names = Array.from({ length: SIZE }, (_, index) => watched(stringValue(`n${index}`)));
  const secret = watched(withMarks(stringValue("s"), SENSITIVE));
  const variables = {
    x: tupleValue(names.map((name) => watched(objectValue(Object.entries({ a: name, secret }))))),
    list: withMarks(listValue(STRING, names), SENSITIVE),
    m: mapValue(
      STRING,
      names.map((name) => [name.value, name]),
    ),
  };
  work.reads = 0;
  return { work, variables };
}

test.each([
  "x[count.index].a",
  "x.*.a[count.index]",
  '"${element(x[*].a, count.index)}"',
  "element(x, count.index).a",
  "element(list, count.index)",
  "length(x) + length(list) + count.index",
  'lookup(m, "n${count.index}")',
  'lookup(merge(m, m), "n${count.index}", "none")',
  "element(concat(x[*].a, x[*].a), count.index)",
  "(length(x) > 0 ? x[*].a : [])[count.index]",
  'try(m["missing${count.index}"], null)',
  '{ for item in x : item.a => item }["n${count.index}"].a',
])("%s costs each instance the same, however many there are", (text) => {
  const { work, variables } = collections();
  const { shared } = withMemory(scopeOf({}));
  const expression = parse(text);
  const diagnostics = [];
  for (let index = 0; index < SIZE; index++) {
    const count = objectValue([["index", numberValue(index)]]);
    evaluate(expression, { ...scopeOf({ ...variables, count }), shared }, diagnostics);
  }
  expect(diagnostics).toEqual([]);
  expect(work.reads).toBeLessThan(SIZE * 60);
});

test("a loop works out what does not depend on its variables once", () => {
  const { work, variables } = collections();
  const value = evaluate(parse("[for i, item in x : x[*].a == null ? null : x.*.a[i]]"), scopeOf(variables), []);
  expect(value.items[7].value).toBe("n7");
  expect(work.reads).toBeLessThan(SIZE * 60);
});

test("nothing that can differ between instances is offered for sharing", () => {
  const offered = [];
  const item = objectValue([["key", stringValue("a")]]);
  const scope = {
    ...scopeOf({ each: item, self: item, count: item, x: tupleValue([item]) }),
    shared(expression, diagnostics, compute) {
      offered.push(textOf(expression.range));
      return compute(diagnostics);
    },
  };
  const text = `[upper(each.key), upper(self.key), upper(count.key), upper(uuid()), upper(bound), x[*].key[*],
    [for each in x : upper(each.key)], [for v in x : [upper(v.key), bound, lower("B")]]]`;
  const diagnostics = [];
  evaluate(parse(text), withVariables(scope, new Map([["bound", stringValue("b")]])), diagnostics);
  expect(diagnostics).toEqual([]);
  expect(offered).toEqual(["x[*].key[*]", "[for each in x : upper(each.key)]", 'lower("B")']);
});

test("a namespace is stepped into without being built", () => {
  const namespace = {
    kind: "namespace",
    attribute: (name) => (name === "inner" ? namespace : stringValue(name)),
    index: (key) => key,
    whole() {
      throw new Error("built");
    },
  };
  const scope = scopeOf({ n: namespace });
  expect(evaluate(parse('("${(n).inner}")[1 + 1]'), scope, []).value).toBe(2);
  expect(evaluate(parse("n.inner.name"), scope, []).value).toBe("name");
  expect(resolve(parse('"${n.inner}"'), scope, [])).toBe(namespace);
});

test("an exception that is no function's complaint passes through try and can", () => {
  const suspension = new Error("waiting for a provider");
  const call = () => {
    throw suspension;
  };
  const scope = { ...scopeOf({}), function: () => ({ parameters: [], returns: STRING, call }) };
  expect(() => evaluate(parse("try(can(provider::a::b()), 1)"), scope, [])).toThrow(suspension);
});
