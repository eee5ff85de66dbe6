package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// layer is a kind of test.
type layer struct {
	name string
	// runs holds arguments for go test. What is quickest to notice a fault comes first.
	runs [][]string
}

// The slowest tests of the worlds and of the scenarios are left out. They only repeat others under each fault or variant.
var (
	worlds    = layer{"worlds", [][]string{{"./test/worlds", "-run", "TestEachOwner|TestEachThing|TestEachTeardown|TestWorldsThatOnceFailed|TestRandom"}}}
	unitTests = layer{"unit tests", [][]string{{"./internal/...", "./function/..."}}}
	scenarios = layer{"scenarios", [][]string{{"./test/scenarios", "-short"}}}
)

// layers returns the layers to try in turn. The worlds come first, so that it is known what they notice by themselves.
func (m mutant) layers() []layer {
	ownPackageFirst := layer{unitTests.name, append([][]string{{"./" + path.Dir(m.file)}}, unitTests.runs...)}
	if m.notInWorlds != "" {
		return []layer{ownPackageFirst, scenarios}
	}
	return []layer{worlds, ownPackageFirst, scenarios}
}

// failure is a layer's first test that failed.
type failure struct{ layer, test string }

// run returns nil if all of the layer's tests pass.
func (l layer) run(ctx context.Context, flags ...string) (*failure, error) {
	for _, args := range l.runs {
		if test, err := firstFailure(ctx, slices.Concat(flags, args)); err != nil {
			return nil, err
		} else if test != "" {
			return &failure{l.name, test}, nil
		}
	}
	return nil, nil
}

var errSurvived = errors.New("every test passes")

// try tests the product with the fault. The Go command reads the changed file from an overlay, so the checkout is never changed.
func (m mutant) try(ctx context.Context) (*failure, error) {
	source, err := m.source()
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "mutant")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	changed, overlay := filepath.Join(folder, "changed.go"), filepath.Join(folder, "overlay.json")
	replacements, err := json.Marshal(map[string]any{"Replace": map[string]string{m.file: changed}})
	if err := errors.Join(err, os.WriteFile(changed, []byte(source), 0o600), os.WriteFile(overlay, replacements, 0o600)); err != nil {
		return nil, err
	}
	for _, l := range m.layers() {
		if noticed, err := l.run(ctx, "-overlay", overlay); noticed != nil || err != nil {
			return noticed, err
		}
	}
	return nil, errSurvived
}
