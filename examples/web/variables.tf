variable "addresses" {
  description = "Where the machines are. Adding or removing an entry of `apps` scales the application."
  type = object({
    balancer  = string
    apps      = map(string)
    databases = object({ primary = string, replica = string })
  })
}

variable "ssh" {
  description = "Arguments of a connection block, such as user, private_key and bastion_host."
  type        = map(string)
}

variable "ssh_ports" {
  description = "By address, for machines that do not listen on 22."
  type        = map(number)
  default     = {}
}

variable "password" {
  description = "For the database roles."
  type        = string
  sensitive   = true
}

variable "app_size" {
  description = "A change updates the application's machines in place."
  default     = "small"
}

variable "work_mem" {
  description = "A change restarts PostgreSQL, on the primary last."
  default     = "4MB"
}

variable "patience" {
  description = "How long a restarted application may take to become healthy."
  default     = "2m"
}
