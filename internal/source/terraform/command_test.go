package terraform

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/enisweep/enisweep/internal/source/tool/tooltest"
)

func TestTheStateIsReadFromWhereTheCommandHasIt(t *testing.T) {
	synctest.Test(t, readsTheState)
}

func readsTheState(t *testing.T) {
	const show, pull = "show -json -no-color", "state pull -no-color"
	for _, c := range []struct{ name, command, env, want string }{
		{"Terraform", "destroy -auto-approve", "", pull},
		{"Terraform", "-chdir=prod apply -auto-approve tfplan", "", "-chdir=prod " + show + " tfplan"},
		{"Terraform", "apply -target aws_vpc.a --var a=b -parallelism 2", "", pull},
		{"Terraform", "destroy -state=old.tfstate", "", show + " old.tfstate"},
		{"Terraform", "destroy", "TF_CLI_ARGS_destroy=-state 'old.tfstate'", show + " old.tfstate"},
		{"Terraform", "destroy", "TF_CLI_ARGS_apply=-state=old.tfstate", pull},
		{"OpenTofu", "destroy -var-file prod.tfvars", "", pull + " -var-file=prod.tfvars"},
	} {
		programs := &tooltest.Programs{Document: state(subnet)}
		followed, err := Follow(c.name, strings.Fields("tf "+c.command), []string{c.env, "TF_LOG=debug", "GITHUB_OUTPUT=out", "HOME=/"}, programs)
		if err != nil {
			t.Fatal(err)
		}
		tooltest.Play(t.Context(), followed, "")
		if got := strings.Join(programs.Args, " "); got != "tf "+c.want {
			t.Errorf("%s %s: it ran %q", c.env, c.command, got)
		}
		if want := []string{"HOME=/", "CHECKPOINT_DISABLE=1"}; !slices.Equal(slices.DeleteFunc(programs.Env, func(v string) bool { return v == "" }), want) {
			t.Errorf("%s: with %q", c.command, programs.Env)
		}
	}
}

func TestWhatDeletesNothingIsNotFollowed(t *testing.T) {
	for _, command := range []string{"", "plan -destroy", "-chdir=destroy", "state rm aws_vpc.a", "-version", "workspace select destroy"} {
		if followed, err := Follow("Terraform", strings.Fields("terraform "+command), nil, nil); followed != nil || err != nil {
			t.Errorf("%q: %v", command, err)
		}
	}
	if _, err := Follow("OpenTofu", strings.Fields("tofu destroy -concise"), nil, nil); err == nil {
		t.Error("-concise hides the progress, and there is no warning")
	}
}
