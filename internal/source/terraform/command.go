// Package terraform reads what Terraform or OpenTofu deletes: from its output, its state and its saved plans.
package terraform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"

	"github.com/enisweep/enisweep/internal/reread"
	"github.com/enisweep/enisweep/internal/source/tool"
)

// command is what a command line says.
type command struct {
	program   string
	chdir     []string // the option, if it was given
	savedPlan string
	stateFile string
	// variables holds the options that set them, which OpenTofu may need to decrypt its state.
	variables []string
	concise   bool
}

// takesValue holds the options of apply and destroy whose value may be the next argument.
var takesValue = []string{
	"var", "var-file", "target", "target-file", "exclude", "exclude-file", "replace", "invoke",
	"state", "state-out", "backup", "lock-timeout", "parallelism", "json-into", "deprecation",
}

// parseCommand reports whether the command is one that can delete anything.
func parseCommand(args, env []string) (c command, deletes bool) {
	c.program, args = args[0], args[1:]
	for ; len(args) > 0 && strings.HasPrefix(args[0], "-chdir="); args = args[1:] {
		c.chdir = args[:1]
	}
	if len(args) == 0 || args[0] != "apply" && args[0] != "destroy" {
		return c, false
	}
	// Terraform puts the options from these variables before those of the command line.
	args = slices.Concat(argsIn(env, "TF_CLI_ARGS_"+args[0]), argsIn(env, "TF_CLI_ARGS"), args[1:])
	for ; len(args) > 0 && strings.HasPrefix(args[0], "-"); args = args[1:] {
		name, value, hasValue := strings.Cut(strings.TrimLeft(args[0], "-"), "=")
		if !hasValue && slices.Contains(takesValue, name) && len(args) > 1 {
			args = args[1:]
			value = args[0]
		}
		switch name {
		case "state":
			c.stateFile = value
		case "var", "var-file":
			c.variables = append(c.variables, "-"+name+"="+value)
		case "concise":
			c.concise = value != "false"
		}
	}
	if len(args) > 0 {
		c.savedPlan = args[0]
	}
	return c, true
}

func argsIn(env []string, name string) (args []string) {
	for _, variable := range env {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			args, _ = shellwords.Parse(value) // Terraform, which splits it in the same way, refuses what cannot be
		}
	}
	return args
}

// Follow returns how to follow a command of the program with that name, Terraform or OpenTofu. It is nil if the command deletes nothing.
func Follow(name string, args, env []string, programs tool.Programs) (*tool.Followed, error) {
	c, deletes := parseCommand(args, env)
	switch {
	case !deletes:
		return nil, nil
	case c.concise:
		return nil, errors.New("with -concise, " + name + " does not say what it is deleting")
	case name != "OpenTofu":
		c.variables = nil
	}
	operation := tool.New(tool.Traits{Name: name}, func(ctx context.Context) (state tool.State, err error) {
		// The tool rewrites a local state in place, so a reading may by chance find it empty or cut short.
		reread.IfAbsent(ctx, func() bool {
			state, err = c.readState(ctx, env, programs)
			return err != nil
		})
		return state, err
	})
	return &tool.Followed{Operation: operation, Line: (&output{Operation: operation, savedPlan: c.savedPlan != ""}).line}, nil
}

// notPassedOn begins the names of the variables that the commands which read the state must not have. The options in TF_CLI_ARGS may be ones that they
// refuse, and their log would go into the tool's own. The wrapper of GitHub's setup-terraform action saves all output in the file that GITHUB_OUTPUT names.
var notPassedOn = regexp.MustCompile(`^(?:TF_CLI_ARGS|TF_LOG|GITHUB_OUTPUT=)`)

// readState reads the saved plan, or else the state. That takes no lock, and writes nothing.
func (c command) readState(ctx context.Context, env []string, programs tool.Programs) (state tool.State, err error) {
	// Only show has a documented format. But it starts every provider, which takes seconds, and
	// it refuses a state that an older version of one has written. So it is used only for a file.
	subcommand, file, read := "state pull", cmp.Or(c.savedPlan, c.stateFile), readStoredState
	if c.savedPlan != "" {
		subcommand, read = "show -json", ReadPlan
	} else if c.stateFile != "" {
		subcommand, read = "show -json", readShownState
	}
	args := slices.Concat([]string{c.program}, c.chdir, strings.Fields(subcommand), []string{"-no-color"}, c.variables)
	if file != "" {
		args = append(args, file)
	}
	env = append(slices.DeleteFunc(slices.Clone(env), notPassedOn.MatchString), "CHECKPOINT_DISABLE=1")
	err = programs.Read(ctx, args, env, func(r io.Reader) (err error) {
		if state, err = read(r); err == nil && len(state.Objects) == 0 {
			return errors.New("it shows no resource")
		}
		return err
	})
	if err != nil {
		err = fmt.Errorf("%q failed: %w", filepath.Base(c.program)+" "+subcommand, err)
	}
	return state, err
}
