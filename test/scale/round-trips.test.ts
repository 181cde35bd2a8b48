import { expect, test } from "vitest";
import { delayedLink } from "../rig/delayed-link.ts";
import { project } from "../rig/project.ts";
import { startHosts } from "../rig/sshd.ts";
import { needs } from "../rig/tools.ts";

const uploads = (n: number, opening: string): string =>
  Array.from({ length: n }, (_, index) => `${opening} {\ncontent = "text"\ndestination = "file${index}"\n}`).join("\n");

const run = (name: string, body = ""): string => `
provisioner "remote-exec" "${name}" {
  resource = terraform_data.host
  inline   = ["true", "true", "true"]
  ${body}
}`;

needs("sshd")("round trips to a distant host, with the login", () => {
  // A link is checked again after a pause. On a busy machine that can happen in as many places as `pauses` says.
  test.for([
    { title: "a named run with 20 uploads", named: run("a", uploads(20, "file")), usual: 13, pauses: 1 },
    { title: "two named runs", named: run("a") + run("b", "depends_on = [provisioner.a]"), usual: 18, pauses: 2 },
    {
      title: "two uploads and a script inside a resource",
      inside: `${uploads(2, 'provisioner "file"')}\nprovisioner "remote-exec" { inline = ["true"] }`,
      usual: 21,
      pauses: 4,
    },
  ])("$title", async ({ named = "", inside = "", usual, pauses }, { onTestFinished }) => {
    const { hosts, user, privateKeyPath, stop } = await startHosts(1);
    onTestFinished(stop);
    const link = await delayedLink(hosts[0], 50);
    onTestFinished(link.stop);
    const folder = await project({
      "main.tf": `
        resource "terraform_data" "host" {
          connection {
            host        = "${hosts[0].address}"
            port        = ${link.port}
            user        = "${user}"
            private_key = file("${privateKeyPath}")
          }
          ${inside}
        }
        ${named}`,
    });
    await folder.apply();
    const roundTrips = link.takeRoundTrips();
    // No login takes fewer.
    expect(roundTrips).toBeGreaterThan(5);
    expect(roundTrips).toBeLessThanOrEqual(usual + pauses);
  });
});
