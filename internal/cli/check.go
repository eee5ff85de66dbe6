package cli

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/enisweep/enisweep/internal/check"
	"github.com/enisweep/enisweep/internal/text"
)

func (a *app) checkCommand() *cobra.Command {
	var opts check.Options
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "Find what will stop a template's stack from being deleted",
		Long: `Find what will stop a template's stack from being deleted: a retained resource
in a network that is deleted, a security group, subnet or VPC with no sweeper,
and a sweeper that is invalid or in the wrong order. It calls nothing.

Give CloudFormation or SAM templates, folders of them, or a cdk.out.

Exit codes:
  0  nothing is wrong           3  bound to fail: somebody must act
  1  a file could not be read   5  --fix would change something
  2  usage`,
		Example: `  enisweep check template.yaml cdk.out
  enisweep check --fix template.yaml`,
		RunE: func(_ *cobra.Command, paths []string) error {
			switch opts.ExportName = strings.TrimFunc(opts.ExportName, isPastedPunctuation); {
			case len(paths) == 0:
				return errors.New("nothing is named; expected templates, folders of them, or a cdk.out")
			case !exportName.MatchString(opts.ExportName):
				return fmt.Errorf("--export-name: %s is not valid; expected letters, digits, colons and hyphens", text.Quote(opts.ExportName))
			}
			a.exit = a.showChecked(check.Paths(paths, opts), opts)
			return nil
		},
	}
	cmd.Flags().BoolVar(&opts.Fix, "fix", false, "add or correct the sweepers, and change nothing else")
	cmd.Flags().StringVar(&opts.ExportName, "export-name", "enisweep", "the shared provider's export `name`, for --fix")
	return cmd
}

var exportName = regexp.MustCompile(`^[A-Za-z0-9:-]{1,255}$`)

type checkJSON struct {
	Templates int             `json:"templates"`
	Findings  []check.Finding `json:"findings"`
	Fixed     []fixedJSON     `json:"fixed"`
	Errors    []fileErrorJSON `json:"errors"`
}

type fixedJSON struct {
	File    string   `json:"file"`
	Added   []string `json:"added,omitempty"`
	Changed []string `json:"changed,omitempty"`
}

type fileErrorJSON struct {
	File    string `json:"file"`
	Message string `json:"message"`
}

// showChecked prints only findings on standard output, so that editors and CI systems can read it.
func (a *app) showChecked(results []check.Result, opts check.Options) int {
	out, notes := newScreen(a.Stdout), newScreen(a.Stderr)
	document := checkJSON{Findings: []check.Finding{}, Fixed: []fixedJSON{}, Errors: []fileErrorJSON{}}
	exit, advice := exitClear, ""
	for _, r := range results {
		if r.Err == nil {
			document.Templates++
		} else {
			exit, document.Errors = exitError, append(document.Errors, fileErrorJSON{r.File, r.Err.Error()})
			a.complain(r.File + ": " + r.Err.Error())
		}
		if len(r.Added)+len(r.Changed) > 0 {
			document.Fixed = append(document.Fixed, fixedJSON{r.File, r.Added, r.Changed})
			notes.say(green, r.File+": "+whatWasFixed(r))
		}
		for _, f := range r.Findings {
			switch {
			case !f.Fixable || opts.Fix:
				exit = mostPressing(exit, exitBlocked)
			case r.Synthesized:
				exit, advice = mostPressing(exit, exitSweepable), " In a CDK app, Sweeper.attach(stack) places the sweepers, or cdk.Attach in Go."
			default:
				exit, advice = mostPressing(exit, exitSweepable), cmp.Or(advice, " --fix adds or corrects the sweepers.")
			}
			if document.Findings = append(document.Findings, f); !a.json {
				out.write(out.paint(bold, fmt.Sprintf("%s:%d:", f.File, f.Line)) + " " + out.paint(plain, f.Message) + "\n")
			}
		}
	}
	if slices.ContainsFunc(document.Fixed, func(f fixedJSON) bool { return len(f.Added) > 0 }) {
		advice = " A sweeper needs the shared provider, deployed once in the account and Region."
	}
	if n := len(document.Findings); document.Templates > 0 && !a.json {
		notes.say(plain, fmt.Sprintf("%d %s in %d %s.%s", n, text.Plural(n, "finding", "findings"), document.Templates, text.Plural(document.Templates, "template", "templates"), advice))
	}
	return a.printJSON(document, exit)
}

func whatWasFixed(r check.Result) string {
	var parts []string
	if len(r.Added) > 0 {
		parts = append(parts, "added "+strings.Join(r.Added, ", "))
	}
	if len(r.Changed) > 0 {
		parts = append(parts, "changed "+strings.Join(r.Changed, ", "))
	}
	return strings.Join(parts, "; ")
}
