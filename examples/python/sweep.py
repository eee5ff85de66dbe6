"""Copy this into a Python CDK app that has the shared provider exported as "enisweep"."""

from collections.abc import Sequence

from aws_cdk import CustomResource, Fn, Stack
from aws_cdk import aws_ec2 as ec2


def sweep(vpc: ec2.Vpc, groups: Sequence[ec2.ISecurityGroup]) -> CustomResource:
    """Clear a VPC of the current stack, its subnets and the given groups before they are deleted."""
    subnets = [*vpc.public_subnets, *vpc.private_subnets, *vpc.isolated_subnets]
    sweeper = CustomResource(
        Stack.of(vpc),
        f"{vpc.node.id}Sweeper",
        resource_type="Custom::EniSweeper",
        service_token=Fn.import_value("enisweep"),
        properties={
            "VpcId": vpc.vpc_id,
            "SubnetIds": [subnet.subnet_id for subnet in subnets],
            "SecurityGroupIds": [group.security_group_id for group in groups],
        },
    )
    # Public addresses block the gateway's detachment.
    if attachment := vpc.node.try_find_child("VPCGW"):
        sweeper.node.add_dependency(attachment)
    return sweeper
