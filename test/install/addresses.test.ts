import { expect, test } from "vitest";
import { formatModuleSource, parseModuleSource, redactAddresses } from "../../src/install/modules/source.ts";
import { canonicalConstraints, newestAllowed } from "../../src/install/versions.ts";
import { proxyFor } from "../../src/network/proxy.ts";

test.each([
  ["github.com/acme/net", "git::https://github.com/acme/net.git"],
  ["github.com/acme/net.git//a/b?ref=v1", "git::https://github.com/acme/net.git//a/b?ref=v1"],
  ["github.com/acme/net/a", "git::https://github.com/acme/net.git//a"],
  ["bitbucket.org/acme/net", "git::https://bitbucket.org/acme/net.git"],
  ["git@example.com:acme/net.git//a?ref=x/y", "git::ssh://git@example.com/acme/net.git//a?ref=x/y"],
  ["git::deploy@example.com:net.git", "git::ssh://deploy@example.com/net.git"],
  ["git::ssh://git@example.com:2222/net.git//", "git::ssh://git@example.com:2222/net.git"],
  ["Example.com:8443/acme/net/aws//a/./b/", "example.com:8443/acme/net/aws//a/b"],
  ["/opt/modules/net", "file:///opt/modules/net"],
  [".\\a\\b\\", "./a/b"],
  ["./..", "../"],
])("the module source %s is %s", (text, normal) => {
  expect(formatModuleSource(parseModuleSource(text))).toBe(normal);
});

test("a message shows no password or key from an address", () => {
  expect(redactAddresses("git::https://me:word@example.com/a?ref=v1&sshkey=abc=")).toBe(
    "git::https://redacted@example.com/a?ref=v1&sshkey=redacted",
  );
});

test.each([
  ["", "2.1.0"],
  ["~> 1", "1.10.0"],
  ["~> 1.2", "1.10.0"],
  ["~> 1.2.0", "1.2.9"],
  ["> 1.2.9, <= 2.0.0", "2.0.0"],
  ["< 2, != 1.10.0", "1.2.9"],
  ["3.0.0-rc1", "3.0.0-rc1"],
  [">= 3.0.0-rc1", undefined],
])("the constraint %j chooses %s", (constraint, chosen) => {
  const releases = ["1.2.0", "1.10.0", "1.2.9", "2.1.0", "2.0.0", "3.0.0-rc1", "junk"].map((version) => ({ version }));
  expect(newestAllowed(releases, [constraint])?.version).toBe(chosen);
});

test("constraints from several modules merge in the lock file's order", () => {
  expect(canonicalConstraints(["~>2, = 2.1", "< 3,>=2.0.0", "~> 2.0.0", ">= 2"])).toBe(
    ">= 2.0.0, ~> 2.0.0, ~> 2.0, 2.1.0, < 3.0.0",
  );
});

test.each([
  ["https://a.example.com", "", true],
  ["https://a.example.com", "other.test, example.com", false],
  ["https://example.com", ".example.com", true],
  ["https://badexample.com", "example.com", true],
  ["https://example.com", "example.com:8443", true],
  ["https://example.com:8443", "example.com:8443", false],
  ["https://192.0.2.7", "192.0.2.0/24", false],
  ["https://example.com", "*", false],
  ["https://127.0.0.1", "", false],
  ["http://example.com", "", false],
])("%s with no_proxy=%j goes through HTTPS_PROXY: %s", (url, exceptions, proxied) => {
  const proxy = proxyFor(new URL(url), { HTTPS_PROXY: "proxy.test:3128", no_proxy: exceptions });
  expect(proxy?.href).toBe(proxied ? "http://proxy.test:3128/" : undefined);
});
