package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const module = "github.com/enisweep/enisweep"

// The standard library has the licence of Go's other repositories. It is taken from
// one of them, because Debian's and Homebrew's Go keep theirs outside GOROOT.
const licensedAsGo = "golang.org/x/sync"

var licenceFile = regexp.MustCompile(`^(?i:LICEN[CS]E|COPYING|NOTICE|PATENTS)(\.txt|\.md)?$`)

// goPackage is the part of "go list -json" that is needed.
type goPackage struct {
	Dir    string
	Module *struct{ Path, Dir string } // nil in the standard library
}

// notices returns each licence and notice once, under the modules that it comes with.
func notices() (string, error) {
	packages, err := linkedPackages()
	if err != nil {
		return "", err
	}
	modulesOf := map[string][]string{}
	for _, p := range packages {
		texts, err := licencesOf(p)
		if err != nil {
			return "", err
		}
		for _, text := range texts {
			modulesOf[text] = append(modulesOf[text], p.Module.Path)
			if p.Module.Path == licensedAsGo {
				modulesOf[text] = append(modulesOf[text], "Go's standard library")
			}
		}
	}
	var sections []string
	for text, modules := range modulesOf {
		sections = append(sections, strings.Join(slices.Compact(slices.Sorted(slices.Values(modules))), "\n")+"\n\n"+text+"\n")
	}
	slices.Sort(sections)
	const introduction = "enisweep's function and CLI contain code from these projects. The release's SBOMs give their versions.\n" +
		"The source of each is at https://pkg.go.dev/ followed by its name.\n"
	return strings.Join(append([]string{introduction}, sections...), "\n"+strings.Repeat("=", 80)+"\n"), nil
}

// linkedPackages lists the packages of other modules that are in the function, or in the CLI on any system.
func linkedPackages() ([]goPackage, error) {
	byDir := map[string]goPackage{}
	for _, system := range []string{"linux", "darwin", "windows"} {
		list := exec.Command("go", "list", "-deps", "-json=Dir,Module", "-tags=lambda.norpc", module+"/function", module+"/cmd/enisweep")
		list.Env, list.Stderr = append(list.Environ(), "GOOS="+system, "GOARCH=arm64"), os.Stderr
		out, err := list.Output()
		if err != nil {
			return nil, fmt.Errorf("go list: %w", err)
		}
		for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
			var p goPackage
			if err := decoder.Decode(&p); err != nil {
				return nil, err
			}
			if p.Module != nil && p.Module.Path != module {
				byDir[p.Dir] = p
			}
		}
	}
	return slices.Collect(maps.Values(byDir)), nil
}

// licencesOf reads from the package's folder up to its module's, because code that a module has copied keeps its own licence.
func licencesOf(p goPackage) ([]string, error) {
	var texts []string
	for dir := p.Dir; strings.HasPrefix(dir, p.Module.Dir); dir = filepath.Dir(dir) {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if !licenceFile.MatchString(entry.Name()) {
				continue
			}
			text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return nil, err
			}
			texts = append(texts, strings.Trim(string(text), "\n"))
		}
	}
	if len(texts) == 0 {
		return nil, fmt.Errorf("%s has no licence file, so it cannot be redistributed", p.Module.Path)
	}
	return texts, nil
}
