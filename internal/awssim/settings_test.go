package awssim_test

import (
	"flag"
	"testing"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/test/generated"
)

var update = flag.Bool("update", false, "rewrite the table of variants in docs/assumptions.md")

func TestEveryUnverifiedFactIsAmongTheAssumptions(t *testing.T) {
	table := "\n| Variant | What AWS may do, against what is assumed |\n|---|---|\n"
	for _, v := range append(awssim.Variants(), awssim.SpecificVariants()...) {
		table += "| `" + v.Name + "` | " + v.Fact + " |\n"
	}
	generated.Page(t, "../../docs/assumptions.md", table, *update)
}
