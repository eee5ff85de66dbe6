package main

import (
	"os/exec"
	"strings"
	"testing"
)

func TestTheFunctionLinksNothingOfEnisweepRun(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(out), "/internal/sweep\n") {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, forbidden := range []string{"/internal/run\n", "/internal/child\n", "/source/tool\n", "/source/terraform\n", "/source/pulumi\n", "hashicorp/"} {
		if strings.Contains(string(out), forbidden) {
			t.Errorf("it imports %s", forbidden)
		}
	}
}
