const main = (text: string) => ({ "main.tf": text });

const first = (n: number) => `
resource "terraform_data" "a" {
  count = ${n}
  input = count.index
}`;

const CHILD = `
variable "input" {}
resource "terraform_data" "this" { input = var.input }
output "id" { value = terraform_data.this.id }`;

/** Stock configurations of about n instances, each of a shape that tempts an engine into quadratic work. */
export const SHAPES: Record<string, (n: number) => Record<string, string>> = {
  "for_each join": (n) =>
    main(`
locals { keys = toset(flatten([for high in range(${n / 100}) : [for low in range(50) : "k\${high}-\${low}"]])) }
resource "terraform_data" "a" {
  for_each = local.keys
  input    = each.key
}
resource "terraform_data" "b" {
  for_each         = terraform_data.a
  input            = each.value.input
  triggers_replace = terraform_data.a[each.key].id
}`),

  "splat read by every instance": (n) =>
    main(`${first(n / 2)}
resource "terraform_data" "b" {
  count            = ${n / 2}
  input            = terraform_data.a.*.id[count.index]
  triggers_replace = [element(terraform_data.a[*].id, count.index + 1), length(terraform_data.a[*].id)]
}`),

  "depends_on between two blocks": (n) =>
    main(`${first(n / 2)}
resource "terraform_data" "b" {
  count      = ${n / 2}
  depends_on = [terraform_data.a]
}`),

  "module instances": (n) => ({
    "child/main.tf": CHILD,
    "main.tf": `
module "child" {
  source = "./child"
  count  = ${n}
  input  = count.index
}
output "size" { value = length(module.child) }`,
  }),

  "values through module outputs": (n) => ({
    "maker/main.tf": `${first(n / 2)}
output "ids" { value = terraform_data.a[*].id }`,
    "user/main.tf": `
variable "ids" { type = list(string) }
resource "terraform_data" "b" {
  count            = length(var.ids)
  triggers_replace = var.ids[count.index]
}`,
    "main.tf": `
module "maker" { source = "./maker" }
module "user" {
  source = "./user"
  ids    = module.maker.ids
}`,
  }),

  "local-exec on every instance": (n) =>
    main(`
resource "terraform_data" "a" {
  count = ${n}
  provisioner "local-exec" { command = "echo \${count.index} >> ran" }
}`),
};
