# These carry over an ensemble that was applied from the example as one flat module. A new one does not need them.

moved {
  from = terraform_data.node[0]
  to   = module.machine["1"].terraform_data.this
}

moved {
  from = provisioner.server[0]
  to   = module.cluster.provisioner.server["1"]
}

moved {
  from = terraform_data.node[1]
  to   = module.machine["2"].terraform_data.this
}

moved {
  from = provisioner.server[1]
  to   = module.cluster.provisioner.server["2"]
}

moved {
  from = terraform_data.node[2]
  to   = module.machine["3"].terraform_data.this
}

moved {
  from = provisioner.server[2]
  to   = module.cluster.provisioner.server["3"]
}

moved {
  from = terraform_data.node[3]
  to   = module.machine["4"].terraform_data.this
}

moved {
  from = provisioner.server[3]
  to   = module.cluster.provisioner.server["4"]
}

moved {
  from = terraform_data.node[4]
  to   = module.machine["5"].terraform_data.this
}

moved {
  from = provisioner.server[4]
  to   = module.cluster.provisioner.server["5"]
}

moved {
  from = provisioner.write
  to   = module.cluster.provisioner.write
}

moved {
  from = provisioner.read
  to   = module.cluster.provisioner.read
}
