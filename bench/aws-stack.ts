// A module-heavy stack as a team would write it: two regions, each with a network and five services.
import type { Files } from "./project.ts";

export const STACK_SIZE = 152;

const provider = (alias: string, region: string): string => `
provider "aws" {
  alias                       = "${alias}"
  region                      = "${region}"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
}
module "${alias}" {
  source    = "./region"
  providers = { aws = aws.${alias} }
  name      = "shop-${alias}"
  zones     = [for zone in ["a", "b", "c"] : "${region}\${zone}"]
  tags      = { team = "shop", build = var.build }
}`;

const NEEDS_AWS = `
terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}
variable "name" { type = string }
variable "tags" { type = map(string) }
`;

const REGION = `${NEEDS_AWS}
variable "zones" { type = list(string) }
module "network" {
  source = "../network"
  name   = var.name
  zones  = var.zones
  tags   = var.tags
}
module "service" {
  source   = "../service"
  for_each = { cart = 8080, search = 8081, orders = 8082, mail = 8083, images = 8084 }
  name     = "\${var.name}-\${each.key}"
  port     = each.value
  network  = module.network.ids
  tags     = merge(var.tags, { service = each.key })
}`;

const NETWORK = `${NEEDS_AWS}
variable "zones" { type = list(string) }
locals {
  subnets = { for pair in setproduct(["public", "private"], var.zones) : join("-", pair) => { tier = pair[0], zone = pair[1] } }
}
resource "aws_vpc" "this" {
  cidr_block = "10.0.0.0/16"
  tags       = merge(var.tags, { Name = var.name })
}
resource "aws_internet_gateway" "this" {
  vpc_id = aws_vpc.this.id
  tags   = var.tags
}
resource "aws_subnet" "this" {
  for_each          = local.subnets
  vpc_id            = aws_vpc.this.id
  availability_zone = each.value.zone
  cidr_block        = cidrsubnet(aws_vpc.this.cidr_block, 8, index(keys(local.subnets), each.key))
  tags              = merge(var.tags, { Name = "\${var.name}-\${each.key}" })
}
resource "aws_route_table" "this" {
  for_each = local.subnets
  vpc_id   = aws_vpc.this.id
  tags     = var.tags
}
resource "aws_route_table_association" "this" {
  for_each       = local.subnets
  subnet_id      = aws_subnet.this[each.key].id
  route_table_id = aws_route_table.this[each.key].id
}
resource "aws_route" "out" {
  route_table_id         = aws_route_table.this["public-\${var.zones[0]}"].id
  gateway_id             = aws_internet_gateway.this.id
  destination_cidr_block = "0.0.0.0/0"
}
output "ids" {
  value = { vpc = aws_vpc.this.id, private = [for key, subnet in aws_subnet.this : subnet.id if startswith(key, "private")] }
}`;

const SERVICE = `${NEEDS_AWS}
variable "port" { type = number }
variable "network" { type = object({ vpc = string, private = list(string) }) }
module "role" {
  source    = "../role"
  name      = var.name
  tags      = var.tags
  resources = { s3 = aws_s3_bucket.this.arn, sqs = aws_sqs_queue.this.arn }
}
resource "aws_s3_bucket" "this" {
  bucket = var.name
  tags   = var.tags
}
resource "aws_sqs_queue" "this" {
  name = var.name
  tags = var.tags
}
resource "aws_cloudwatch_log_group" "this" {
  name              = "/shop/\${var.name}"
  retention_in_days = 30
  tags              = var.tags
}
resource "aws_security_group" "this" {
  name   = var.name
  vpc_id = var.network.vpc
  tags   = var.tags
}
resource "aws_vpc_security_group_ingress_rule" "this" {
  security_group_id = aws_security_group.this.id
  cidr_ipv4         = "10.0.0.0/16"
  ip_protocol       = "tcp"
  from_port         = var.port
  to_port           = var.port
}
resource "aws_lb_target_group" "this" {
  name     = var.name
  port     = var.port
  protocol = "HTTP"
  vpc_id   = var.network.vpc
  health_check { path = "/health" }
}
resource "aws_launch_template" "this" {
  name                   = var.name
  instance_type          = "t3.small"
  vpc_security_group_ids = [aws_security_group.this.id]
  user_data              = base64encode("#!/bin/sh\\nserve --port \${var.port}\\n")
  iam_instance_profile { arn = module.role.profile }
  dynamic "tag_specifications" {
    for_each = ["instance", "volume"]
    content {
      resource_type = tag_specifications.value
      tags          = var.tags
    }
  }
}
resource "aws_autoscaling_group" "this" {
  name                = var.name
  min_size            = 1
  max_size            = 3
  vpc_zone_identifier = var.network.private
  target_group_arns   = [aws_lb_target_group.this.arn]
  launch_template { id = aws_launch_template.this.id }
}`;

const ROLE = `${NEEDS_AWS}
variable "resources" { type = map(string) }
data "aws_iam_policy_document" "trust" {
  statement {
    actions = ["sts:AssumeRole"]
    principals {
      type        = "Service"
      identifiers = ["ec2.amazonaws.com"]
    }
  }
}
resource "aws_iam_role" "this" {
  name               = var.name
  assume_role_policy = data.aws_iam_policy_document.trust.json
  tags               = var.tags
}
resource "aws_iam_role_policy" "this" {
  role   = aws_iam_role.this.id
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [for service, arn in var.resources : { Effect = "Allow", Action = "\${service}:*", Resource = arn }]
  })
}
resource "aws_iam_instance_profile" "this" { role = aws_iam_role.this.name }
output "profile" { value = aws_iam_instance_profile.this.arn }`;

export const STACK: Files = {
  "main.tf": `variable "build" { default = "0" }${provider("east", "us-east-1")}${provider("west", "us-west-2")}\n`,
  "region/main.tf": REGION,
  "network/main.tf": NETWORK,
  "service/main.tf": SERVICE,
  "role/main.tf": ROLE,
};
