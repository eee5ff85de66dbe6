package bundle_test

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	yaml "go.yaml.in/yaml/v3"

	"github.com/enisweep/enisweep/internal/bundle"
	"github.com/enisweep/enisweep/test/generated"
)

func zipOf(t *testing.T, content string, mode os.FileMode, written time.Time) []byte {
	path := filepath.Join(t.TempDir(), "function")
	if err := os.WriteFile(path, []byte(content), mode); err != nil {
		t.Fatal(err)
	}
	if err := os.Chtimes(path, written, written); err != nil {
		t.Fatal(err)
	}
	archive, err := bundle.Zip(path, "../../LICENSE")
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

func TestTheZipAndItsNameFollowOnlyTheContent(t *testing.T) {
	first := zipOf(t, "one", 0o600, time.Unix(1e9, 0))
	if !bytes.Equal(first, zipOf(t, "one", 0o755, time.Now())) {
		t.Error("the same binary gave another zip")
	}
	if bundle.ZipName(first) == bundle.ZipName(zipOf(t, "two", 0o600, time.Unix(1e9, 0))) {
		t.Error("other code has the same S3 key, so an upgrade would not deploy it")
	}
}

func TestAReleasesTemplate(t *testing.T) {
	template, err := bundle.Template("code.zip", "v1.2.3")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(template, "${CodePrefix}code.zip") || !strings.Contains(template, "\nDescription: enisweep v1.2.3 ") || strings.Contains(template, "AWS::Serverless") {
		t.Errorf("the template has a transform, or lacks the zip or the version:\n%s", template)
	}
	if len(template) > 51200 {
		t.Errorf("at %d bytes, it can be deployed only from a bucket", len(template))
	}
}

func TestTheSAMTemplateIsCurrent(t *testing.T) {
	have, err := os.ReadFile("../../template.yaml")
	if want, wrong := bundle.Template("", ""); err != nil || wrong != nil || string(have) != want {
		t.Errorf("template.yaml is out of date; run make generate: %v", errors.Join(err, wrong))
	}
}

var update = flag.Bool("update", false, "rewrite the table in docs/parameters.md")

func TestTheDocsListEveryParameter(t *testing.T) {
	text, err := bundle.Template("the function's zip", "v1")
	var parsed struct {
		Parameters yaml.Node `yaml:"Parameters"`
		Outputs    yaml.Node `yaml:"Outputs"`
	}
	if err = errors.Join(err, yaml.Unmarshal([]byte(text), &parsed)); err != nil {
		t.Fatal(err)
	}
	rows := func(section yaml.Node, row func(name string, fields map[string]any) string) (table string) {
		for entry := range slices.Chunk(section.Content, 2) {
			var fields map[string]any
			if err := entry[1].Decode(&fields); err != nil {
				t.Fatal(err)
			}
			table += strings.ReplaceAll(row(entry[0].Value, fields), "*", `\*`)
		}
		return table
	}
	parameters := rows(parsed.Parameters, func(name string, fields map[string]any) string {
		meaning := fmt.Sprint(fields["Description"])
		if constraint, ok := fields["ConstraintDescription"]; ok {
			meaning += fmt.Sprintf(" It %s.", constraint)
		} else if values, ok := fields["AllowedValues"].([]any); ok && len(values) < 4 && values[0] != "true" {
			meaning += fmt.Sprintf(" One of: %s.", strings.Trim(fmt.Sprint(values), "[]"))
		}
		return fmt.Sprintf("| `%s` | %v | %s |\n", name, cmp.Or[any](fields["Default"], "required"), meaning)
	})
	outputs := rows(parsed.Outputs, func(name string, fields map[string]any) string {
		return fmt.Sprintf("| `%s` | %s |\n", name, fields["Description"])
	})
	generated.Page(t, "../../docs/parameters.md", "\n| Parameter | Default | Meaning |\n|---|---|---|\n"+parameters+"\n| Output | Value |\n|---|---|\n"+outputs, *update)
}
