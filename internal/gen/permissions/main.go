// Command permissions writes the policy into the templates' source, docs/permissions.md and the TypeScript
// construct, between their BEGIN GENERATED and END GENERATED lines.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/enisweep/enisweep/internal/policy"
)

// generated holds the lines of each file's generated parts, in the file's order.
var generated = map[string][][]string{
	"internal/bundle/template.yaml.tmpl": {managedStatements(), inlineStatements()},
	"docs/permissions.md":                {docsTable()},
	"cdk/jsii/src/generated.ts":          {typeScript()},
}

var everyKind = []string{policy.KubernetesLoadBalancers, policy.SageMakerMountTargets}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: permissions REPOSITORY")
	}
	for name, parts := range generated {
		path := filepath.Join(os.Args[1], name)
		if err := rewrite(path, parts); err != nil {
			log.Fatalf("%s: %v", path, err)
		}
	}
}

func rewrite(path string, parts [][]string) error {
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text, err := splice(string(old), parts)
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o644)
}

// splice replaces what is between each pair of markers with the next part, indented as they are.
func splice(text string, parts [][]string) (string, error) {
	var done []string
	rest := strings.Split(text, "\n")
	find := func(marker string) int {
		return slices.IndexFunc(rest, func(line string) bool { return strings.Contains(line, marker) })
	}
	for i, part := range parts {
		begin, end := find("BEGIN GENERATED"), find("END GENERATED")
		if begin < 0 || end < begin {
			return "", fmt.Errorf("no BEGIN GENERATED line followed by an END GENERATED line for part %d", i+1)
		}
		margin := strings.TrimSuffix(rest[begin], strings.TrimLeft(rest[begin], " "))
		done, rest = slices.Concat(done, rest[:begin+1], indent(margin, part), rest[end:end+1]), rest[end+1:]
	}
	return strings.Join(append(done, rest...), "\n"), nil
}

func indent(margin string, lines []string) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = margin + line
	}
	return out
}
