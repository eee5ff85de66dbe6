// Package check finds, offline, what will keep a template's stack from being deleted, and puts its sweepers right.
package check

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/enisweep/enisweep/internal/edit"
	"github.com/enisweep/enisweep/internal/resourcetype"
	"github.com/enisweep/enisweep/internal/template"
)

// Options say whether and how templates are fixed.
type Options struct {
	Fix bool
	// ExportName is that of the shared provider, for the sweepers that are added.
	ExportName string
}

// Result is about one file.
type Result struct {
	File string
	// Findings are those that remain. Err says why the file could not be checked, or not fixed; it is then unchanged.
	Findings []Finding
	Err      error
	// Added and Changed hold the logical ids of the sweepers that a fix has written.
	Added, Changed []string
	// Synthesized says that CDK has written the file.
	Synthesized bool
}

var errSynthesized = errors.New("CDK has written it, and would overwrite a fix; add Sweeper.attach(stack) to the app, or cdk.Attach in Go")

const byteOrderMark = "\uFEFF"

// File checks one template, and fixes it if asked.
func File(path string, opts Options) Result {
	r := Result{File: path, Synthesized: isAssembly(filepath.Dir(path))}
	file, saved, err := read(path)
	if err != nil {
		return Result{File: path, Err: err}
	}
	reanalyze := func() (*analysis, error) {
		return analyze(file, func(declaration map[string]any) bool { return isProvider(path, declaration) })
	}
	a, err := reanalyze()
	if err != nil {
		return Result{File: path, Err: err}
	}
	r.setFindings(a)
	if !opts.Fix || !r.Synthesized && !slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Fixable }) {
		return r
	}

	before, f := file.Text, fixer{analysis: a, reanalyze: reanalyze, exportName: opts.ExportName}
	mark, isUTF8 := strings.CutSuffix(saved, before)
	switch {
	case r.Synthesized:
		err = errSynthesized
	case !isUTF8 || mark != "" && mark != byteOrderMark:
		err = errors.New("it is not saved as UTF-8, which CloudFormation needs too")
	default:
		err = f.fix()
	}
	if err == nil && file.Text != before {
		if err = replace(path, mark+file.Text); err == nil {
			r.Added, r.Changed = f.added, f.changed
			r.setFindings(f.analysis)
		}
	}
	if err != nil {
		r.Err = fmt.Errorf("not fixed: %w", err)
	}
	return r
}

func (r *Result) setFindings(a *analysis) {
	r.Findings = a.findings()
	for i := range r.Findings {
		r.Findings[i].File = r.File
	}
}

// read returns the template, and the bytes that it is saved as.
func read(path string) (*edit.File, string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, "", withoutPath(err)
	case !info.Mode().IsRegular():
		return nil, "", errors.New("it is not a regular file")
	case info.Size() > template.MaxSize:
		return nil, "", fmt.Errorf("it has %d bytes; CloudFormation's limit is %d", info.Size(), template.MaxSize)
	}
	saved, err := os.ReadFile(path)
	if err != nil {
		return nil, "", withoutPath(err)
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), saved)
	if err != nil {
		return nil, "", err
	}
	file, err := edit.Parse(string(decoded))
	return file, string(saved), err
}

func withoutPath(err error) error {
	if ofPath, ok := errors.AsType[*fs.PathError](err); ok {
		return ofPath.Err
	}
	return err
}

// isProvider reports whether a nested stack is enisweep's own template, by the name of its file or by what that holds.
func isProvider(parent string, declaration map[string]any) bool {
	properties := object(declaration["Properties"])
	location, ok := properties["Location"]
	if !ok {
		location = properties["TemplateURL"]
	}
	if local, ok := location.(string); ok {
		if nested, _, err := read(filepath.Join(filepath.Dir(parent), local)); err == nil {
			return object(object(nested.Document["Resources"])["Sweeper"])["Type"] == resourcetype.Sweeper && object(nested.Document["Parameters"])["OnBlocked"] != nil
		}
	}
	return mentionsEnisweep(location)
}

// replace writes a file in one step, so that it is never seen or left half written. It keeps the file's mode, and a link to it.
func replace(path, content string) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.Mode().Perm()&0o200 == 0 {
		return errors.New("it is read-only")
	}
	temporary, err := os.CreateTemp(filepath.Dir(path), ".enisweep-*")
	if err != nil {
		return withoutPath(err)
	}
	defer func() { _ = os.Remove(temporary.Name()) }() // it is gone once it has been renamed
	_, err = temporary.WriteString(content)
	if err = errors.Join(err, temporary.Chmod(info.Mode().Perm()), temporary.Sync(), temporary.Close()); err != nil {
		return err
	}
	return os.Rename(temporary.Name(), path)
}
