variable "address" {
  type = string
}

variable "size" {
  type = string
}

variable "ssh" {
  type = map(string)
}

# This stands for a machine. With a cloud it would be an aws_instance or the like.
resource "terraform_data" "this" {
  input            = var.size
  triggers_replace = var.address
  connection       = merge(var.ssh, { host = var.address })
}

output "host" {
  description = "The id brings the machine's connection along, wherever this is passed."
  value       = { id = terraform_data.this.id, address = var.address, size = terraform_data.this.input }
}
