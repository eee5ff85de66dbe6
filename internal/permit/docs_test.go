package permit

import (
	"cmp"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
	"testing"

	"github.com/enisweep/enisweep/internal/classify"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/test/generated"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/writes.md and docs/codes.md")

type constant struct{ name, value, comment string }

// constants returns a file's exported ones, in order.
func constants(t *testing.T, path string) (all []constant) {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(file) {
		spec, ok := node.(*ast.ValueSpec)
		if !ok || !spec.Names[0].IsExported() {
			continue
		}
		c := constant{name: spec.Names[0].Name, comment: strings.Join(strings.Fields(spec.Doc.Text()+spec.Comment.Text()), " ")}
		if literal, ok := cmp.Or(spec.Values...).(*ast.BasicLit); ok {
			c.value = strings.Trim(literal.Value, `"`)
		}
		if c.comment = strings.TrimPrefix(c.comment, c.name+": "); c.comment == "" {
			t.Fatalf("%s needs a comment, for the docs", c.name)
		}
		c.comment = strings.ToUpper(c.comment[:1]) + strings.TrimSuffix(c.comment[1:], ".")
		all = append(all, c)
	}
	return all
}

func TestTheDocsHaveTheTables(t *testing.T) {
	conditions, codes := constants(t, "authorize.go"), constants(t, "../report/codes.go")
	names := func(needs, except []Condition) string {
		var all []string
		for _, c := range needs {
			if !slices.Contains(except, c) {
				all = append(all, "`"+conditions[c-1].name+"`")
			}
		}
		return strings.Join(all, ", ")
	}
	var ofWrites, ofCodes strings.Builder
	section := func(title string, class classify.Class, common []Condition) {
		fmt.Fprintf(&ofWrites, "\n## %s\n\nEach needs %s.\n\n| Code | Write | It also needs |\n|---|---|---|\n", title, names(common, nil))
		for _, c := range codes {
			if code := report.Code(c.value); slices.Contains(class.Codes(), code) {
				if !slices.Equal(slices.Compact(and(writes[code].needs, common...)), writes[code].needs) {
					t.Errorf("%s lacks a condition that all of its kind need", code)
				}
				fmt.Fprintf(&ofWrites, "| `%s` | %s | %s |\n", code, c.comment, names(writes[code].needs, common))
			}
		}
	}
	section("Removing an orphan", classify.Orphaned, orphan)
	section("Removing the last blocker", classify.Removable, lastBlocker)
	if listed := len(classify.Orphaned.Codes()) + len(classify.Removable.Codes()) + 1; listed != len(writes) {
		t.Errorf("the page would have %d writes of %d", listed, len(writes))
	}
	fmt.Fprintf(&ofWrites, "\n## Deleting a stack again\n\nOnly the CLI can, without force and retaining nothing. It needs %s.\n", names(writes[retryDeletion].needs, nil))
	ofWrites.WriteString("\n## Conditions\n\n| Condition | Meaning |\n|---|---|\n")
	for _, c := range conditions {
		fmt.Fprintf(&ofWrites, "| `%s` | %s |\n", c.name, c.comment)
	}

	ofCodes.WriteString("\n| Code | Meaning |\n|---|---|\n")
	for _, c := range codes {
		if !classify.IsWrite(report.Code(c.value)) {
			fmt.Fprintf(&ofCodes, "| `%s` | %s |\n", c.value, c.comment)
		}
	}
	generated.Page(t, "../../docs/writes.md", ofWrites.String(), *update)
	generated.Page(t, "../../docs/codes.md", ofCodes.String(), *update)
}
