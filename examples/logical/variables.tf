variable "master" {
  description = "The address of the master."
  type        = string
}

variable "workers" {
  description = "The address of each worker, by its name."
  type        = map(string)
}

variable "ssh" {
  description = "How to log in to the hosts. What is left out comes from your SSH agent and ~/.ssh/config."
  type = object({
    user     = optional(string)
    port     = optional(number)
    key_file = optional(string)
  })
  default = {}
}

variable "verify" {
  description = "False gets past the check, to repair or destroy a cluster that fails it."
  type        = bool
  default     = true
}

variable "verify_timeout" {
  description = "How long a service gets to come up."
  type        = string
  default     = "30s"
}
