variable "members" {
  description = "The members' names."
  type        = set(string)
  default     = ["a", "b", "c"]
}

variable "image" {
  description = "A change replaces the machines, one at a time."
  type        = string
  default     = "debian-1"
}

variable "release" {
  description = "A folder under /opt/etcd on the image. A change restarts the members, one at a time."
  type        = string
  default     = "3.4"
}

variable "patience" {
  description = "How long a member has to become healthy."
  type        = string
  default     = "2m"
}

variable "cloud" {
  description = "The URL of the API that makes the machines."
  type        = string
}

variable "ssh" {
  description = "How to log in to the bastion and, through it, to the machines."
  type        = object({ user = string, key_file = string, bastion_host = string, bastion_port = optional(number, 22) })
}
