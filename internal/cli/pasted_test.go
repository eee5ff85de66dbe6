package cli

import (
	"strings"
	"testing"

	"github.com/enisweep/enisweep/internal/awssim"
)

func TestPastedTextNamesOnlyWhatItShowsAsBeingDeleted(t *testing.T) {
	const group, subnet, vpc = "sg-0123456789abcdef0", "subnet-0123456789abcdef0", "vpc-0123456789abcdef0"
	const gateway = "igw-0123456789abcdef0"
	fill := strings.NewReplacer("GROUP", group, "SUBNET", subnet, "VPCID", vpc)
	for pasted, want := range map[string]string{
		"aws_security_group.web: Still destroying... [id=GROUP, 10s elapsed]":                                                         group,
		`module.net.aws_subnet.private["app-20240101"]: Destroying... [id=SUBNET]`:                                                    subnet,
		`module.data.module.net[0].aws_vpc.main: Destroying... [id=VPCID]`:                                                            vpc,
		"aws_subnet.a[0]: Still destroying... (ID: SUBNET, 10s elapsed)":                                                              subnet,
		"aws_security_group.web (deposed object 1a2b3c4d): Destroying... [id=GROUP]":                                                  group,
		"\x1b[0m\x1b[1maws_vpc.main: Still destroying... [id=VPCID, 1m0s elapsed]\x1b[0m\r\n":                                         vpc,
		"│ Error: deleting Security Group\n│ (GROUP): DependencyViolation":                                                            group,
		"Error: error deleting EC2 Subnet (SUBNET): DependencyViolation: The subnet 'SUBNET' has dependencies and cannot be deleted.": subnet,
		`Resource handler returned message: "resource GROUP has a dependent object (Service: Ec2, Status Code: 400)"`:                 group,
		"The subnet 'SUBNET' has dependencies and cannot be deleted. The vpc 'VPCID' has dependencies and cannot be deleted.":         subnet + " " + vpc,
		"aws_vpc.main: Refreshing state... [id=VPCID]\naws_security_group.old: Destroying... [id=GROUP]":                              group,
		"aws_internet_gateway.a: Destroying... [id=igw-0123456789abcdef0]\naws_subnet.a: Destroying... [id=SUBNET]":                   gateway + " " + subnet,

		"[id=GROUP, 10s elapsed]":                                                             "",
		"aws_vpc.main: Refreshing state... [id=VPCID]":                                        "",
		"aws_subnet.a: Still modifying... [id=SUBNET, 10s elapsed]":                           "",
		"aws_subnet.a: Creation complete after 1s [id=SUBNET]":                                "",
		"data.aws_vpc.main: Read complete after 0s [id=VPCID]":                                "",
		"data.aws_subnet.prod: Destroying... (ID: SUBNET)":                                    "",
		`module.net["a"].data.aws_vpc.main: Destroying... [id=VPCID]`:                         "",
		"aws_ec2_tag.name: Destroying... [id=VPCID,Name]":                                     "",
		"aws_default_subnet.a: Destroying... [id=SUBNET]":                                     "",
		"aws_default_security_group.a: Destroying... [id=GROUP]":                              "",
		"aws_security_group_rule.web: Destroying... [id=GROUP_ingress_tcp_443]":               "",
		"aws_vpc_dhcp_options_association.a: Destroying... [id=dopt-0123456789abcdef0-VPCID]": "",
		"Error: deleting Security Group Rule (sgrule-1) of Security Group (GROUP)":            "",
		"Error: deleting EC2 resource (VPCID) tag (Name): UnauthorizedOperation":              "",
		"Error: deleting EC2 Internet Gateway (igw-0123456789abcdef0): detaching from VPC (VPCID): DependencyViolation: Network VPCID has some mapped public address(es).": gateway,
	} {
		// A shell hands the text over as one argument, or as its words.
		for _, args := range [][]string{{fill.Replace(pasted)}, strings.Fields(fill.Replace(pasted))} {
			named, err := parseSubject(args)
			if got := strings.Join(named.ids, " "); got != want || (err != nil) != (want == "") || named.stack != "" {
				t.Errorf("%q: got %q, %v; want %q", pasted, got, err, want)
			}
		}
	}
}

func TestAnIDMayBeTypedBesideAQuotedMessage(t *testing.T) {
	named, err := parseSubject([]string{"subnet-0123456789abcdef0", "resource sg-0123456789abcdef0 has a dependent object"})
	if len(named.ids) != 2 || err != nil {
		t.Errorf("got %v, %v", named.ids, err)
	}
}

func TestAPastedApplySweepsOnlyTheGroupThatItDestroys(t *testing.T) {
	inScene(t, func(s scene) {
		vpc := s.AddVPC()
		subnet, old, other := s.AddSubnet(vpc), s.AddGroup(awssim.Group{VPC: vpc}), s.AddGroup(awssim.Group{VPC: vpc})
		spare := s.AddENI(awssim.ENI{Subnet: subnet, Groups: []string{s.DefaultGroup(vpc)}})
		orphan := s.Leak(awssim.Spec{Kind: awssim.Lambda, Subnets: []string{subnet}, Groups: []string{old}}).ENIs()[0]
		s.Name(old)
		s.run("sweep --yes aws_vpc.main: Refreshing state... [id="+vpc+"]\naws_subnet.private: Refreshing state... [id="+subnet+"]\n"+
			"aws_security_group.old: Destroying... [id="+old+"]", exitClear, "1 change")
		if s.Exists(orphan) || !s.Exists(spare) || !s.Exists(other) {
			t.Errorf("the writes were %v", s.Writes())
		}
	})
}
