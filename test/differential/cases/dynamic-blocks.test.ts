import { differential, main } from "../harness.ts";

// No built-in resource has a nested block, so these cases plan with a real plugin. Nothing is applied.
const request = (name: string, forEach: string) => `
  resource "tls_cert_request" "${name}" {
    private_key_pem = "never read"
    dynamic "subject" {
      for_each = ${forEach}
      iterator = each_subject
      content {
        common_name  = "\${each_subject.key}=\${each_subject.value}"
        organization = "fixed"
      }
    }
  }`;

differential("dynamic blocks", {
  "over every kind of collection": [
    {
      files: main(`
        resource "terraform_data" "later" { input = tolist(["x"]) }
        ${request("none", "[]")}
        ${request("tuple", '["a"]')}
        ${request("set", 'toset(["a"])')}
        ${request("map", '{ k = "a" }')}
        ${request("unknown", "terraform_data.later.output")}
        ${request("unknown_element", "[terraform_data.later.id]")}
        ${request("sensitive", 'sensitive(["a"])')}
        ${request("sensitive_element", '[sensitive("a")]')}`),
      mode: "plan",
    },
    { files: main(request("null", "null")), fails: "plan" },
    { files: main(request("text", '"a"')), fails: "plan" },
  ],
});
