// Package pulumi reads what Pulumi deletes: from its engine's events, and its exported state.
package pulumi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/spf13/pflag"

	"github.com/enisweep/enisweep/internal/source/tool"
)

// command is what a command line says.
type command struct {
	program string
	destroy bool
	// whole says that no option limits it to some of the resources.
	whole bool
	// where holds the options that choose the stack.
	where []string

	remote, hasEventLog bool
}

// parseCommand reports whether the command is one that can delete anything.
func parseCommand(args, env []string) (c command, deletes bool) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	// An option that is not listed is taken to have a value. That matters only before the subcommand, and for those with one letter.
	for name, letter := range map[string]string{
		"yes": "y", "skip-preview": "f", "refresh": "r", "json": "j", "debug": "d", "emoji": "e", "fully-qualify-stack-names": "Q",
		"non-interactive": "", "logflow": "", "logtostderr": "", "disable-integrity-checking": "", "remote": "",
	} {
		flags.StringP(name, letter, "", "")
		flags.Lookup(name).NoOptDefVal = "true"
	}
	for name, letter := range map[string]string{"stack": "s", "cwd": "C", "target": "t", "exclude": "x", "message": "m", "event-log": ""} {
		flags.StringP(name, letter, "", "")
	}
	if flags.Parse(args[1:]) != nil {
		return c, false // it asks for help, or Pulumi will refuse it
	}
	c = command{program: args[0], remote: flags.Changed("remote"), hasEventLog: flags.Changed("event-log")}
	for _, name := range []string{"stack", "cwd"} {
		if flags.Changed(name) {
			c.where = append(c.where, "--"+name+"="+flags.Lookup(name).Value.String())
		}
	}
	c.whole = !flags.Changed("target") && !flags.Changed("exclude") && !slices.ContainsFunc(slices.Concat(args, env), limiting.MatchString)
	c.destroy = slices.Contains([]string{"destroy", "down", "dn"}, flags.Arg(0))
	return c, c.destroy || flags.Arg(0) == "up" || flags.Arg(0) == "update"
}

var limiting = regexp.MustCompile(`^(?:--(?:target|exclude)|PULUMI_OPTION_(?:TARGET|EXCLUDE))`)

// Follow returns how to follow a command of Pulumi's. It is nil if the command deletes nothing.
func Follow(args, env []string, programs tool.Programs) (*tool.Followed, error) {
	c, deletes := parseCommand(args, env)
	switch {
	case !deletes:
		return nil, nil
	case c.remote:
		return nil, errors.New("with --remote, Pulumi's events do not come to this machine")
	case c.hasEventLog:
		return nil, errors.New("it needs Pulumi's --event-log for itself")
	}
	e := &events{command: c, kept: map[string]bool{}, replaced: map[string]bool{}}
	e.Operation = tool.New(tool.Traits{Name: "Pulumi", InRounds: true}, func(ctx context.Context) (state tool.State, err error) {
		export := slices.Concat([]string{c.program, "stack", "export", "--non-interactive"}, c.where)
		err = programs.Read(ctx, export, append(slices.Clip(env), "PULUMI_SKIP_UPDATE_CHECK=true"), func(r io.Reader) (err error) {
			state, err = readState(r, *e.stack.Load())
			return err
		})
		if err != nil {
			err = fmt.Errorf(`"pulumi stack export" failed: %w`, err)
		}
		return state, err
	})
	// Pulumi's display has no ids. The flag exists only with that variable, and Pulumi's own Automation API relies on both.
	return &tool.Followed{Operation: e.Operation, Line: e.line, ProgressFlag: "--event-log", Env: []string{"PULUMI_DEBUG_COMMANDS=true"}}, nil
}
