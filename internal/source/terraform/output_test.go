package terraform

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/source/tool"
	is "github.com/enisweep/enisweep/internal/source/tool/tooltest"
)

// The lines here are as Terraform 1.15 prints them. test/terraform has the real one.

const vpcID, subnetID, groupID, otherID, gatewayID, eniID = "vpc-0000000a", "subnet-0000000a", "sg-0000000a", "sg-0000000b", "igw-0000000a", "eni-0000000a"

type values = map[string]any

func resource(address string, v values, dependsOn ...string) tfjson.StateResource {
	return tfjson.StateResource{Address: address, Mode: tfjson.ManagedResourceMode, Type: managedType(address), AttributeValues: v, DependsOn: dependsOn}
}

func deposed(r tfjson.StateResource) tfjson.StateResource {
	r.DeposedKey = "6fe29bf0"
	return r
}

var (
	vpc    = resource("aws_vpc.a", values{"id": vpcID})
	subnet = resource("aws_subnet.a", values{"id": subnetID}, "aws_vpc.a")
	group  = resource("aws_security_group.a", values{"id": groupID}, "aws_vpc.a")
	bucket = resource("aws_s3_bucket.a", values{"id": "logs"}, "aws_vpc.a")
)

// state is as "state pull" prints it, except that a resource's name is all of its address after the type.
func state(resources ...tfjson.StateResource) string {
	var stored []values
	for _, r := range resources {
		module, name, _ := strings.Cut(r.Address, r.Type+".")
		instance := values{"attributes": r.AttributeValues, "dependencies": r.DependsOn, "deposed": r.DeposedKey}
		stored = append(stored, values{"module": strings.TrimSuffix(module, "."), "mode": r.Mode, "type": r.Type, "name": name, "instances": []values{instance}})
	}
	encoded, _ := json.Marshal(values{"version": 4, "resources": stored})
	return string(encoded)
}

func shown(resources ...tfjson.StateResource) string {
	encoded, _ := json.Marshal(values{"format_version": "1.0", "values": values{"root_module": values{"resources": resources}}})
	return string(encoded)
}

// destroys is the plan that destroys the addresses.
func destroys(addresses ...string) string {
	var plan strings.Builder
	for _, address := range addresses {
		fmt.Fprintf(&plan, "  # %s will be destroyed\n  - resource {}\n\n", address)
	}
	return plan.String() + fmt.Sprintf("Plan: 0 to add, 0 to change, %d to destroy.\n", len(addresses))
}

func destroying(r tfjson.StateResource) string {
	return fmt.Sprintf("%s: Destroying... [id=%s]\n", r.Address, r.AttributeValues["id"])
}

func jsonLines(messages ...string) string {
	return `{"@level":"info","type":"version","ui":"1.3"}` + "\n{" + strings.Join(messages, "}\n{") + "}\n"
}

func planned(action, address string) string {
	return fmt.Sprintf(`"type":"planned_change","change":{"resource":{"addr":%q},"action":%q}`, address, action)
}

const summary = `"type":"change_summary","changes":{"remove":1}`

func hook(kind, action, address, id string) string {
	return fmt.Sprintf(`"type":%q,"hook":{"resource":{"addr":%q},"action":%q,"id_key":"id","id_value":%q}`, kind, address, action, id)
}

func play(t testing.TB, command, document, output string) *tool.Followed {
	followed, err := Follow("Terraform", strings.Fields("terraform "+command), nil, &is.Programs{Document: document})
	if err != nil {
		t.Fatal(err)
	}
	is.Play(t.Context(), followed, output)
	return followed
}

type ids = map[string]string

type story struct {
	state, output string
	want          ids
}

func expect(t *testing.T, stories map[string]story) {
	for name, s := range stories {
		t.Run(name, func(t *testing.T) { is.Expect(t, play(t, "apply", s.state, s.output).Operation, s.want) })
	}
}

func TestWhatIsATarget(t *testing.T) {
	odd := resource(`module.m["a: b"].aws_subnet.a["\": Destroying... [id=x]"]`, values{"id": subnetID})
	defaultSubnet, forced := resource("aws_default_subnet.a", values{"id": subnetID}), resource("aws_default_vpc.a", values{"id": vpcID, "force_destroy": true})
	tag := resource("aws_ec2_tag.a", values{"id": subnetID + ",Name"})
	source := tfjson.StateResource{Address: "aws_subnet.a", Mode: tfjson.DataResourceMode, Type: "aws_subnet", AttributeValues: values{"id": subnetID}}
	wildcard := resource("aws_subnet.a", values{"id": "subnet-*"})
	elsewhere := resource("aws_subnet.a", values{"id": subnetID, "arn": "arn:aws:ec2:eu-west-1:" + is.Account + ":subnet/" + subnetID})
	theirs := resource("aws_security_group.a", values{"id": groupID, "owner_id": "210987654321", "region": is.Region})
	gateway := resource("aws_internet_gateway.a", values{"id": gatewayID, "vpc_id": vpcID})
	attachment := resource("aws_internet_gateway_attachment.a", values{"id": gatewayID + ":" + vpcID, "vpc_id": vpcID, "internet_gateway_id": gatewayID})
	expect(t, map[string]story{
		"a destroy": {state(vpc, subnet, group), destroys(vpc.Address, subnet.Address, group.Address) + destroying(subnet) + destroying(group) +
			"aws_security_group.a: Destruction complete after 1s\n", ids{vpcID: is.Next, subnetID: is.Deleting, groupID: is.Deleted}},
		"colour": {state(subnet), "\x1b[1m  # aws_subnet.a\x1b[0m will be \x1b[1m\x1b[31mdestroyed\x1b[0m\n\x1b[1mPlan:\x1b[0m 0 to add, 0 to change, 1 to destroy.\n" +
			"\x1b[0m\x1b[1maws_subnet.a: Destroying... [id=" + subnetID + "]\x1b[0m\x1b[0m\n", ids{subnetID: is.Deleting}},
		"a key with a colon and a quote": {state(odd), destroys(odd.Address) + destroying(odd), ids{subnetID: is.Deleting}},
		"a moved resource": {state(subnet), "  # aws_subnet.b will be destroyed\n  # (moved from aws_subnet.a)\nPlan: 0 to add, 0 to change, 1 to destroy.\n" +
			"aws_subnet.b: Destroying... [id=" + subnetID + "]\n", ids{subnetID: is.Deleting}},
		"a move that only the refresh shows":  {state(subnet), "aws_subnet.b: Refreshing state... [id=" + subnetID + "]\n" + destroys("aws_subnet.b"), ids{subnetID: is.Next}},
		"a move that only the deletion shows": {state(subnet), destroys("aws_subnet.b") + "aws_subnet.b: Destroying... [id=" + subnetID + "]\n", ids{subnetID: is.Deleting}},
		"another type with a subnet's id":     {state(subnet, group), destroys("aws_default_subnet.b") + "aws_default_subnet.b: Destroying... [id=" + subnetID + "]\n", ids{subnetID: is.Kept}},
		"a default subnet, and a default VPC that is forced": {state(defaultSubnet, forced), destroys(defaultSubnet.Address, forced.Address) +
			destroying(defaultSubnet) + destroying(forced), ids{subnetID: is.Unknown, vpcID: is.Deleting}},
		"a tag":                      {state(tag, subnet, group), destroys(tag.Address, group.Address) + destroying(tag), ids{subnetID: is.Kept}},
		"a data source":              {state(source, vpc), destroys(subnet.Address) + destroying(subnet), ids{subnetID: is.Unknown}},
		"an id that is a wildcard":   {state(wildcard), destroys(wildcard.Address) + destroying(wildcard), ids{"subnet-*": is.NoTarget}},
		"another Region and account": {state(elsewhere, theirs), destroys(elsewhere.Address, theirs.Address) + destroying(theirs), ids{subnetID: is.Unknown, groupID: is.Unknown}},
		"a gateway":                  {state(gateway), destroys(gateway.Address) + destroying(gateway), ids{network.GatewayAttachment(vpcID): is.Deleting}},
		"a gateway whose attachment stays": {state(gateway, attachment), destroys(gateway.Address) + destroying(gateway),
			ids{network.GatewayAttachment(vpcID): is.Kept}},
	})
}

func TestOnlyThePlanAndTheProgressCount(t *testing.T) {
	both, plan := state(subnet, group), destroys(group.Address)
	provisioning := jsonLines(planned("delete", group.Address), summary, hook("apply_start", "delete", group.Address, groupID), hook("provision_start", "", group.Address, ""))
	expect(t, map[string]story{
		"a deletion that was not planned": {both, plan + destroying(subnet), ids{subnetID: is.Kept}},
		"a heading in a value":            {both, "      # aws_subnet.a will be destroyed\n" + plan, ids{subnetID: is.Kept}},
		"a heading after the plan":        {both, plan + destroys(subnet.Address), ids{subnetID: is.Kept}},
		"a provisioner's output":          {both, plan + "aws_security_group.a (local-exec): Destroying... [id=" + groupID + "]\n", ids{groupID: is.Next}},
		"an output's value":               {both, plan + "Apply complete! Resources: 0 added.\n" + destroying(group), ids{groupID: is.Next}},
		"a forgotten resource": {both, " # aws_subnet.a will no longer be managed by Terraform, but will not be destroyed\n" + plan + destroying(subnet),
			ids{subnetID: is.Kept}},
		"a forgotten resource, in JSON": {both, jsonLines(planned("remove", subnet.Address), planned("delete", group.Address), summary,
			hook("apply_start", "delete", subnet.Address, subnetID)), ids{subnetID: is.Kept, groupID: is.Next}},
		"a destroy-time provisioner": {state(vpc, group), destroys(vpc.Address, group.Address) + destroying(group) + "aws_security_group.a: Provisioning with 'local-exec'...\n",
			ids{groupID: is.MayStay, vpcID: is.Later}},
		"one that runs, in JSON": {both, provisioning, ids{groupID: is.MayStay}},
		"one that has succeeded": {both, provisioning + "{" + hook("provision_complete", "", group.Address, "") + "}\n", ids{groupID: is.Deleting}},
		"an interrupt":           {both, plan + destroying(group) + "Interrupt received.\n", ids{groupID: is.NoTarget}},
		"an interrupt, in JSON": {both, jsonLines(planned("delete", group.Address), summary, hook("apply_start", "delete", group.Address, groupID),
			`"type":"log","@message":"\nInterrupt received.\nPlease wait"`), ids{groupID: is.NoTarget}},
		"an error, in JSON": {both, jsonLines(planned("delete", group.Address), summary, hook("apply_start", "delete", group.Address, groupID),
			hook("apply_errored", "delete", group.Address, "")), ids{groupID: is.Failed}},
	})
}

func TestWhatTheStateManagesIsKept(t *testing.T) {
	rules, plan := network.RulesBetween(otherID, groupID), destroys(group.Address)
	inline := resource("aws_security_group.b", values{"id": otherID, "ingress": []any{values{"security_groups": []any{groupID}}}})
	rule := resource("aws_security_group_rule.b", values{"id": "sgrule-1", "security_group_id": otherID, "source_security_group_id": groupID})
	attached := resource("aws_network_interface_sg_attachment.a", values{"id": groupID + "_" + eniID, "network_interface_id": eniID})
	eni := resource("aws_network_interface.a", values{"id": eniID})
	expect(t, map[string]story{
		"an inline rule":           {state(group, inline), plan, ids{otherID: is.Kept, rules: is.Kept}},
		"a rule without an id":     {state(group, rule), plan, ids{rules: is.Kept}},
		"an ENI that it changes":   {state(group, attached), plan, ids{eniID: is.Kept}},
		"another provider's ENI":   {state(group, resource("awscc_ec2_network_interface.a", values{"id": eniID})), plan, ids{eniID: is.Kept}},
		"an ENI that it has made":  {state(group), "  # aws_network_interface.a will be created\n" + plan + "aws_network_interface.a: Creation complete after 1s [id=" + eniID + "]\n", ids{eniID: is.Kept}},
		"an ENI of another's name": {state(group, eni), destroys(group.Address, eni.Address) + "aws_network_interface.a: Destroying... [id=eni-0000000b]\n", ids{eniID: is.Unknown}},
	})
}

func TestTheOrder(t *testing.T) {
	old := deposed(resource("aws_security_group.a", values{"id": otherID}))
	replaced := func(sign string) string {
		return "  # aws_security_group.a must be replaced\n" + sign + " resource {}\nPlan: 1 to add, 0 to change, 1 to destroy.\n"
	}
	bothGo := "  # aws_security_group.a will be destroyed\n  # aws_security_group.a (deposed object 6fe29bf0) will be destroyed\nPlan: 0 to add, 0 to change, 2 to destroy.\n" +
		destroying(group) + "aws_security_group.a (deposed object 6fe29bf0): Destroying... [id=" + otherID + "]\n"
	const complete = "aws_security_group.a: Destruction complete after 1s\n"
	expect(t, map[string]story{
		"a bucket comes before the VPC": {state(vpc, subnet, bucket), destroys(vpc.Address, subnet.Address, bucket.Address), ids{vpcID: is.Later, subnetID: is.Next}},
		"the bucket has gone": {state(vpc, bucket), destroys(vpc.Address, bucket.Address) + destroying(bucket) + "aws_s3_bucket.a: Destruction complete after 1s\n",
			ids{vpcID: is.Next}},
		"what the state lacks comes first": {state(vpc), destroys(vpc.Address, bucket.Address), ids{vpcID: is.Later}},
		"the successor is created first":   {state(group), replaced("+/-"), ids{groupID: is.Later}},
		"the successor is created after":   {state(group), replaced("-/+"), ids{groupID: is.Next}},
		"the state has the successor already": {state(group, old), replaced("+/-") + "aws_security_group.a: Creation complete after 1s [id=" + groupID + "]\n",
			ids{groupID: is.Kept, otherID: is.Next}},
		"only the deposed object goes": {state(group, old), "  # aws_security_group.a (deposed object 6fe29bf0) will be destroyed\nPlan: 0 to add, 0 to change, 1 to destroy.\n",
			ids{groupID: is.Kept, otherID: is.Next}},
		"only the deposed object goes, in JSON": {state(group, old), jsonLines(planned("delete", group.Address), summary), ids{groupID: is.Kept, otherID: is.Next}},
		"one of two objects is done":            {state(group, old), bothGo + complete, ids{groupID: is.Deleting, otherID: is.Deleting}},
		"both objects are done":                 {state(group, old), bothGo + complete + complete, ids{groupID: is.Deleted, otherID: is.Deleted}},
	})
}

func TestTheAddressesInAState(t *testing.T) {
	const stored = `{"version": 4, "outputs": {"a": {"value": [{"b": 1}]}}, "resources": [
		{"mode": "data", "type": "aws_vpc", "name": "a", "instances": [{"attributes": {"id": "` + vpcID + `"}}]},
		{"module": "module.m[0]", "mode": "managed", "type": "aws_subnet", "name": "a", "instances": [{"index_key": "x", "attributes": {"id": "` + subnetID + `"}}]},
		{"mode": "managed", "type": "aws_security_group", "name": "a", "instances": [{"index_key": 1, "attributes": {"id": "` + groupID + `"}}]}]}`
	output := destroys(`module.m[0].aws_subnet.a["x"]`, "aws_security_group.a[1]")
	is.Expect(t, play(t, "destroy", stored, output).Operation, ids{vpcID: is.Unknown, subnetID: is.Next, groupID: is.Next})
}

func TestSilenceShowsAFailureInTheText(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		followed := play(t, "destroy", state(subnet, group), destroys(subnet.Address, group.Address)+destroying(subnet)+destroying(group))
		time.Sleep(10 * time.Second)
		followed.Line([]byte("aws_subnet.a: Still destroying... [id=" + subnetID + ", 00m10s elapsed]"))
		time.Sleep(5 * time.Second)
		is.Expect(t, followed.Operation, ids{subnetID: is.Deleting, groupID: is.Failed})
	})
}

func TestTheRetriesLastAsLongAsTheStateSays(t *testing.T) {
	hasty := resource("aws_security_group.b", values{"id": otherID, "timeouts": values{"delete": "2m"}})
	td, err := is.Teardown(t.Context(), play(t, "destroy", state(subnet, group, hasty), destroys(subnet.Address, group.Address, hasty.Address)).Operation)
	for id, want := range map[string]time.Duration{subnetID: 20 * time.Minute, groupID: 15 * time.Minute, otherID: 2 * time.Minute} {
		if err != nil || td.EC2Resource(id).RetriedFor != want {
			t.Errorf("%s is not retried for %v: %v", id, want, err)
		}
	}
}

func TestASavedPlanIsReadFromItsFile(t *testing.T) {
	change := func(r tfjson.StateResource, actions ...string) values {
		return values{"address": r.Address, "mode": "managed", "change": values{"actions": actions, "before": r.AttributeValues}}
	}
	source := tfjson.StateResource{Address: "data.aws_network_interface.a", Mode: tfjson.DataResourceMode, AttributeValues: values{"id": eniID}}
	plan, _ := json.Marshal(values{
		"format_version": "1.2", "prior_state": json.RawMessage(shown(source, vpc, subnet, group)),
		"resource_changes": []values{change(vpc, "no-op"), change(subnet, "create", "forget"), change(group, "delete", "create")},
	})
	is.Expect(t, play(t, "apply tfplan", string(plan), destroying(group)).Operation, ids{eniID: is.Unknown, vpcID: is.Kept, subnetID: is.Kept, groupID: is.Deleting})
}

func TestWhatCannotBeFollowed(t *testing.T) {
	plan := destroys(subnet.Address)
	for cause, s := range map[string]story{
		"does not count the 1 deletions":   {state: state(subnet), output: strings.Replace(plan, "1 to destroy", "2 to destroy", 1)},
		"does not count the 2 deletions":   {state: state(subnet, group), output: jsonLines(planned("replace", subnet.Address), planned("delete", group.Address), summary)},
		"the plan is not in":               {state: state(subnet), output: destroying(subnet)},
		"or is in an unknown format":       {state: state(subnet), output: "09:32:46.963 STDOUT terraform: " + destroying(subnet)},
		`the unknown version "2.0"`:        {state: state(subnet), output: `{"@level":"info","type":"version","ui":"2.0"}`},
		"the unknown version 5":            {state: strings.Replace(state(subnet), `"version":4`, `"version":5`, 1), output: plan},
		"it shows no resource":             {state: state(), output: plan},
		"its JSON is cut short":            {state: state(subnet)[:100], output: plan},
		"another resource at aws_subnet.a": {state: state(subnet), output: "aws_subnet.a: Refreshing state... [id=subnet-0000000b]\n" + plan},
	} {
		synctest.Test(t, func(t *testing.T) {
			if _, err := is.Teardown(t.Context(), play(t, "destroy", s.state, s.output).Operation); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("got %v, want %s", err, cause)
			}
		})
	}
}

// Whatever the tool prints, a target is something that the state has, with a type that the provider really deletes.
func FuzzOutput(f *testing.F) {
	defaultVPC := resource("aws_default_vpc.a", values{"id": vpcID})
	f.Add(destroys(subnet.Address, defaultVPC.Address) + destroying(subnet) + destroying(defaultVPC) + "aws_subnet.a: Destruction complete after 1s\n")
	f.Add(jsonLines(planned("replace", subnet.Address), summary, hook("apply_start", "delete", subnet.Address, subnetID), hook("apply_complete", "create", vpc.Address, vpcID)))
	f.Fuzz(func(t *testing.T, output string) {
		followed := play(t, "apply", state(subnet, defaultVPC, bucket), output)
		for _, target := range followed.Targets() {
			if _, err := is.Teardown(t.Context(), followed.Operation); err == nil && target.ID != subnetID {
				t.Errorf("%s is a target", target.ID)
			}
		}
	})
}
