package main

import (
	"go/parser"
	"go/token"
	"os"
	"slices"
	"testing"
)

// Trying the faults takes too long for every change, but one that no longer applies is noticed at once.
func TestEveryFaultApplies(t *testing.T) {
	t.Chdir("../..")
	mutants, err := all()
	if err != nil {
		t.Fatal(err)
	}
	named := map[string]bool{}
	for _, m := range mutants {
		source, err := m.source()
		if err == nil {
			_, err = parser.ParseFile(token.NewFileSet(), m.file, source, 0)
		}
		switch original, _ := os.ReadFile(m.file); {
		case err != nil:
			t.Errorf("%s: %v", m.name, err)
		case source == string(original):
			t.Errorf("%s: it changes nothing", m.name)
		case named[m.name]:
			t.Errorf("%s: two faults have that name", m.name)
		}
		named[m.name] = true
	}
	for condition := range conditionsNotInWorlds {
		if !slices.ContainsFunc(mutants, func(m mutant) bool { return m.name == "authorize: no need for "+condition }) {
			t.Errorf("%s is not a condition", condition)
		}
	}
}
