locals {
  addresses = merge({ balancer = var.addresses.balancer }, var.addresses.databases, var.addresses.apps)
  apps      = { for name in keys(var.addresses.apps) : name => module.machine[name].host }
}

module "machine" {
  source   = "./modules/machine"
  for_each = local.addresses

  address = each.value
  size    = contains(keys(var.addresses.apps), each.key) ? var.app_size : "small"
  ssh     = merge(var.ssh, { port = lookup(var.ssh_ports, each.value, 22) })
}

module "database" {
  source = "./modules/database"

  primary    = module.machine["primary"].host
  replica    = module.machine["replica"].host
  password   = var.password
  work_mem   = var.work_mem
  migrations = "${path.root}/shop/migrations"
}

module "balancer" {
  source = "./modules/balancer"

  host    = module.machine["balancer"].host
  servers = { for name, host in local.apps : name => "${host.address}:8080" }
}

module "app" {
  source = "./modules/app"

  hosts    = local.apps
  balancer = module.balancer.host
  database = module.database.environment
  program  = "${path.root}/shop/server.py"
  patience = var.patience
}

output "url" {
  value = "http://${var.addresses.balancer}/"
}
