package packaging

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/awssim/template"
	"github.com/enisweep/enisweep/internal/placement"
	"github.com/enisweep/enisweep/internal/policy"
)

const (
	maxProtectedVPCs = 130
	// maxAllowedVPCs is how many AllowedVpcIds the docs say always fit.
	maxAllowedVPCs = 40
	// maxManagedPolicy is IAM's quota for one managed policy, in characters other than white space.
	maxManagedPolicy = 6144
	// maxEnvironment is Lambda's quota for a function's environment variables, in bytes.
	maxEnvironment = 4096
)

func vpcIDs(n int) []string {
	ids := make([]string, n)
	for i := range ids {
		ids[i] = fmt.Sprintf("vpc-f%016x", i)
	}
	return ids
}

func TestProtectedVpcIdsIsValidatedAsAWhole(t *testing.T) {
	var parsed struct {
		Parameters map[string]struct {
			Type       string `yaml:"Type"`
			Pattern    string `yaml:"AllowedPattern"`
			Constraint string `yaml:"ConstraintDescription"`
		} `yaml:"Parameters"`
	}
	check(t, yaml.Unmarshal([]byte(read(t, releasedTemplate(t))), &parsed))
	parameter := parsed.Parameters["ProtectedVpcIds"]
	if parameter.Type != "String" {
		t.Fatalf("CloudFormation applies the pattern of a %s to each item, so it cannot count them", parameter.Type)
	}
	limit := fmt.Sprintf("at most %d", maxProtectedVPCs)
	for where, text := range map[string]string{"the refusal": parameter.Constraint, "docs/parameters.md": read(t, repo, "docs/parameters.md")} {
		if !strings.Contains(text, limit) || !strings.Contains(text, awssim.KeepTag) {
			t.Errorf("%s lacks %q or %q", where, limit, awssim.KeepTag)
		}
	}

	// CloudFormation matches the whole value. Go refuses nested counts whose product is over 1,000, so the inner ones are written out.
	const digit = "[0-9a-f]"
	writtenOut := strings.NewReplacer(digit+"{8}", strings.Repeat(digit, 8), digit+"{9}", strings.Repeat(digit, 9))
	pattern := regexp.MustCompile("^(?:" + writtenOut.Replace(parameter.Pattern) + ")$")
	longest := vpcIDs(maxProtectedVPCs)
	accepted := []string{"", " ", "vpc-0a1b2c3d", " vpc-0a1b2c3d ,, vpc-0123456789abcdef0 "}
	refused := []string{
		"vpc-0a1b2c3d vpc-0a1b2c3e", "vpc-0a1b2c3dvpc-0a1b2c3e", "vpc-0a1b2c3d4", "vpc-*", "sg-0a1b2c3d",
		// An empty item takes room in the policy too.
		strings.Join(longest, ",,"),
	}
	for _, separator := range []string{",", ", ", " , "} {
		accepted = append(accepted, strings.Join(longest, separator), strings.Join(longest, separator)+separator)
		refused = append(refused, strings.Join(vpcIDs(maxProtectedVPCs+1), separator))
	}
	for _, value := range slices.Concat(accepted, refused) {
		if want := slices.Contains(accepted, value); pattern.MatchString(value) != want {
			t.Errorf("%q: want accepted = %v", value, want)
		}
	}
}

// sizes returns how many characters count against each quota, for the template's defaults overridden by parameters.
func sizes(t *testing.T, parsed *template.Template, parameters map[string]string) (inline, managed, environment int) {
	t.Helper()
	long := policy.Longest
	env := template.Env{
		Values: map[string]any{
			"AWS::Partition": long.Partition, "AWS::Region": long.Region, "AWS::AccountId": long.Account,
			"AWS::StackId": "stack/enisweep/" + strings.Repeat("0", 36),
		},
		// Of the resources' attributes, only the log group's ARN goes into a policy.
		Resource: func(string, string) any { return long.LogGroupARN },
	}
	for name, p := range parsed.Parameters {
		value, given := parameters[name]
		if !given && p.Default != nil {
			value = *p.Default
		}
		env.Values[name] = value
		if p.Type == "CommaDelimitedList" {
			env.Values[name] = template.List(strings.Split(value, ","))
		}
	}
	size := func(value any) int {
		evaluated, err := parsed.Eval(value, env)
		check(t, err)
		compact, err := json.Marshal(evaluated)
		check(t, err)
		return len(compact)
	}
	plan, err := parsed.Plan(env)
	check(t, err)
	for name := range plan {
		switch r := parsed.Resources[name]; {
		case name == "Role":
			for _, p := range r.Properties["Policies"].([]any) {
				inline += size(p.(map[string]any)["PolicyDocument"])
			}
		case name == "Function":
			environment = size(r.Properties["Environment"])
		case r.Type == "AWS::IAM::ManagedPolicy":
			managed = max(managed, size(r.Properties["PolicyDocument"]))
		}
	}
	return inline, managed, environment
}

func TestTheLongestProtectedVpcIdsFitsWhateverElseIsSet(t *testing.T) {
	parsed, err := template.Parse(read(t, releasedTemplate(t)))
	check(t, err)
	combinations := []map[string]string{{}}
	for name, values := range map[string][]string{
		"ReadOnly":      {"true", "false"},
		"Watch":         {"true", "false"},
		"KeepLogs":      {"true", "false"},
		"VpcId":         {"", vpcIDs(1)[0]},
		"AllowedVpcIds": {"", strings.Join(vpcIDs(maxAllowedVPCs), ",")},
		"AlsoDelete":    {"", "KubernetesLoadBalancers", "SageMakerMountTargets", "KubernetesLoadBalancers,SageMakerMountTargets,ForeignRules"},
		// Lambda's quota is shared with these two. A tag's key has at most 128 characters, and its value 256.
		"WatchStackNames": {strings.Repeat("n", 512)},
		"WatchStackTag":   {strings.Repeat("k", 128) + "=" + strings.Repeat("v", 256)},
	} {
		var extended []map[string]string
		for _, combination := range combinations {
			for _, value := range values {
				combination[name] = value
				extended = append(extended, maps.Clone(combination))
			}
		}
		combinations = extended
	}
	for _, parameters := range combinations {
		without, _, _ := sizes(t, parsed, parameters)
		parameters["ProtectedVpcIds"] = strings.Join(vpcIDs(maxProtectedVPCs), " , ") + " , "
		inline, managed, environment := sizes(t, parsed, parameters)
		if inline != without || inline > placement.MaxInline || managed == 0 || managed > maxManagedPolicy || environment > maxEnvironment {
			t.Fatalf("the inline policy has %d characters (%d without the list), the managed policy %d and the environment %d, with %v",
				inline, without, managed, environment, parameters)
		}
	}
}

func TestOnlyARoleThatProtectsVPCsGetsAManagedPolicy(t *testing.T) {
	parsed, err := template.Parse(read(t, releasedTemplate(t)))
	check(t, err)
	for _, parameters := range []map[string]string{
		{}, {"ProtectedVpcIds": " , "}, {"ProtectedVpcIds": "vpc-0a1b2c3d", "RoleArn": "arn:aws:iam::" + awssim.Account + ":role/own"},
	} {
		if _, managed, _ := sizes(t, parsed, parameters); managed > 0 {
			t.Errorf("%v makes a managed policy", parameters)
		}
	}
}

// The function's code and its role each protect the last VPC of the longest list, from the update that names it until the one that does not.
func TestUpdatesChangeWhatIsProtected(t *testing.T) {
	body := read(t, releasedTemplate(t))
	for name, install := range map[string]func(*awssim.World) awssim.Function{"the code": product, "the role": withoutSafeguards} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, true, func(t *testing.T, w *awssim.World) {
				w.Install(install(w))
				watch := deployWatch(t, w, body, nil)
				for i, protected := range []bool{true, true, false} {
					app := deploy(t, w, awssim.StackSpec{Name: fmt.Sprint("app", i), Template: network})
					parameters := map[string]string{"CodeBucket": "code", "Watch": "true"}
					if protected {
						parameters["ProtectedVpcIds"] = strings.Join(append(vpcIDs(maxProtectedVPCs-1), app.Physical("Vpc")), ", ")
					}
					check(t, watch.Update(awssim.StackSpec{Template: body, Parameters: parameters}))
					orphan := leakInto(w, app.Physical("Subnet"), app.Physical("Group"))
					if app.Delete(); w.Exists(orphan) != protected {
						t.Errorf("after update %d the orphan exists = %v; denied: %v", i+1, w.Exists(orphan), w.Denied())
					}
				}
				if denied := w.Denied(); (len(denied) > 0) != (name == "the role") {
					t.Errorf("denied: %v", denied)
				}
			})
		})
	}
}
