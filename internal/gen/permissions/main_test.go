package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	for name, parts := range generated {
		have, err := os.ReadFile(filepath.Join("../../..", name))
		if err != nil {
			t.Fatal(err)
		}
		want, err := splice(string(have), parts)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if diff := cmp.Diff(string(have), want); diff != "" {
			t.Errorf("%s has drifted from internal/policy; run make generate (-have +want):\n%s", name, diff)
		}
	}
}
