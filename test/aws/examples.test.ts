import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, test } from "vitest";
import { type Moto, startMoto } from "../rig/moto.ts";
import { startHosts } from "../rig/sshd.ts";
import { needs } from "../rig/tools.ts";
import { AMI, ec2, example, LOOPBACK_NETWORK, projectOn } from "./cloud.ts";

// These connect to private addresses only. The public ones that moto invents belong to strangers.

const NESTED = `
  provisioner "remote-exec" {
    inline = ["echo \${aws_eip.web.public_ip} > ~/public-ip"]
  }
  connection {`;

// Each spends most of its time waiting: the provider gives an instance ten seconds to start or stop.
needs("plugins", "moto_server", "sshd")(
  "instances that are provisioned over SSH",
  { concurrent: true, timeout: 400_000 },
  () => {
    let moto: Moto;
    const servers = [];
    beforeAll(async () => {
      moto = await startMoto();
    });
    afterAll(() => Promise.all([moto, ...servers].map((server) => server?.stop())));

    /** Servers on the first addresses that moto gives out in a new subnet. */
    async function listen(count: number) {
      const addresses = Array.from({ length: count }, (_, index) => `127.21.0.${4 + index}`);
      const started = await startHosts(count, { addresses });
      servers.push(started);
      const path = (address: unknown, name: string) =>
        join(started.hosts.find((host) => host.address === address).home, name);
      return {
        login: { key_file: started.privateKeyPath, user: started.user, port: started.hosts[0].port },
        path,
        read: (address: unknown, name: string) => readFileSync(path(address, name), "utf8"),
      };
    }

    async function elasticIp(edit = (text: string) => text) {
      const hosts = await listen(2);
      const [vpc] = /(?<=<vpcId>)[\w-]+/.exec(await ec2(moto, "CreateVpc", { CidrBlock: LOOPBACK_NETWORK }));
      const [subnet] = /(?<=<subnetId>)[\w-]+/.exec(
        await ec2(moto, "CreateSubnet", { VpcId: vpc, CidrBlock: "127.21.0.0/24" }),
      );
      const web = await projectOn(moto, {
        "main.tf": edit(example("recipes/elastic-ip")["main.tf"]),
        "terraform.tfvars.json": JSON.stringify({ ami: AMI, subnet_id: subnet, ...hosts.login }),
      });
      await web.ok("init");
      return { hosts, web };
    }

    test("the cluster forms, grows by one worker and is destroyed", async ({ expect }) => {
      const hosts = await listen(4);
      const cluster = await projectOn(moto, {
        ...example("aws-cluster"),
        "terraform.tfvars.json": JSON.stringify({ ami: AMI, network: LOOPBACK_NETWORK, ssh: hosts.login }),
      });
      await cluster.ok("init");
      const formed = await cluster.apply();
      expect(formed.verified.toSorted()).toEqual(["verify.joined[0]", "verify.joined[1]"]);
      expect(formed.ran.at(-1)).toBe("provisioner.members");

      const grown = await cluster.apply({ workers: 3 });
      expect(grown.created).toEqual(["aws_instance.worker[2]"]);
      expect(grown.updated).toEqual([]);
      expect(grown.ran).toEqual(["provisioner.join[2]", "provisioner.members"]);
      const { leader, workers } = (await cluster.outputs()) as { leader: string; workers: string[] };
      const token = hosts.read(leader, "cluster/token");
      expect(token).toMatch(/^[0-9a-f]{32}\n$/);
      expect(formed.stdout + grown.stdout).not.toContain(token.trim());
      expect(hosts.read(leader, "cluster/members")).toBe(`${workers.join("\n")}\n`);
      for (const [index, worker] of workers.entries()) {
        expect(hosts.read(worker, "cluster/token")).toBe(token);
        expect(hosts.read(worker, "cluster/node.conf")).toBe(`name=worker-${index}\nleader=${leader}\n`);
      }

      await cluster.destroy({ workers: 3 });
      expect(workers.filter((worker) => existsSync(hosts.path(worker, "cluster/token")))).toEqual([]);
      expect(cluster.state().resources).toEqual([]);
    });

    test("the elastic IP is written to its instance, again after an edit and after a replacement", async ({
      expect,
    }) => {
      const { hosts, web } = await elasticIp();
      expect((await web.apply()).ran).toEqual(["provisioner.address"]);
      const first = await web.outputs();
      expect(first.public_ip).toMatch(/^\d+(\.\d+){3}$/);
      expect(hosts.read(first.private_ip, "public-ip")).toBe(`${first.public_ip}\n`);
      expect((await web.apply()).ran).toEqual([]);

      writeFileSync(hosts.path(first.private_ip, "public-ip"), "edited\n");
      expect(await web.apply()).toMatchObject({ ran: ["provisioner.address"], created: [], updated: [] });
      expect(hosts.read(first.private_ip, "public-ip")).toBe(`${first.public_ip}\n`);

      const replaced = await web.apply({}, "-replace=aws_instance.web");
      expect(replaced).toMatchObject({ ran: ["provisioner.address"], created: ["aws_instance.web"] });
      const second = await web.outputs();
      expect(second.public_ip).toBe(first.public_ip);
      expect(hosts.read(second.private_ip, "public-ip")).toBe(`${first.public_ip}\n`);
    });

    test("a provisioner inside the instance reads the elastic IP that is attached to it", async ({ expect }) => {
      const { hosts, web } = await elasticIp((text) =>
        text.replace(/^provisioner .*?^}/ms, "").replace("connection {", () => NESTED),
      );
      const applied = await web.apply();
      expect(applied.stdout.replace(/\s+/g, " ")).toContain("The provisioners of aws_instance.web need aws_eip.web");
      const { public_ip, private_ip } = await web.outputs();
      expect(hosts.read(private_ip, "public-ip")).toBe(`${public_ip}\n`);
      const [instance] = web.state().resources.find(({ type }) => type === "aws_instance").instances;
      expect(instance.status).toBeUndefined();
      expect(instance.dependencies ?? []).toEqual([]);
      expect((await web.destroy()).deleted).toEqual(["aws_eip.web", "aws_instance.web"]);
    });
  },
);
