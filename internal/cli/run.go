package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/enisweep/enisweep/internal/child"
	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/run"
	"github.com/enisweep/enisweep/internal/sweep"
	"github.com/enisweep/enisweep/internal/text"
)

func (a *app) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND...",
		Short: "Run terraform, tofu or pulumi, and clear what blocks its deletions",
		Long: `Run terraform, tofu or pulumi. While it deletes a security group, subnet, VPC or
internet gateway, remove the blockers that nothing alive uses, and name the
rest. Nothing is changed until the tool has begun to delete, and never its
state.

The command keeps its prompt, its output and its exit code, and goes on whatever
fails in enisweep. enisweep's own lines go to standard error.`,
		Example: `  enisweep run -- terraform destroy
  enisweep run --also-delete KubernetesLoadBalancers -- tofu apply tfplan
  enisweep run -- pulumi destroy`,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) == 0:
				return errors.New(`no command is given; expected one such as "enisweep run -- terraform destroy"`)
			case len(args) == 1 && strings.Contains(args[0], " ") && !strings.ContainsAny(strings.Fields(args[0] + " .")[0], `/\`):
				return errors.New("the command is in quotes; leave them out")
			case a.json:
				return errors.New("--json is not for run, whose output is the command's")
			}
			s, err := a.sessionFor(subject{}, 0)
			if err == nil {
				a.exit = s.run(cmd.Context(), args)
			}
			return err
		},
	}
	cmd.Flags().SetInterspersed(false) // what follows the command's name is its own
	cmd.Flags().BoolVar(&a.dryRun, "dry-run", false, "only say what enisweep would remove;\nthe command itself still runs, and deletes")
	return cmd
}

// request is for a tool's operation, whose state says where its targets are.
func (s *session) request() run.Request {
	return run.Request{AlsoDelete: s.extras, DryRun: s.dryRun, Connect: func(ctx context.Context, region string) (*cloud.Clients, string, error) {
		signedIn, err := s.signIn(ctx, ctx, cmp.Or(s.region, region))
		s.signInMu.Lock()
		defer s.signInMu.Unlock()
		s.signedIn = signedIn
		return signedIn.AWS, signedIn.Account, err
	}}
}

func (s *session) run(ctx context.Context, args []string) int {
	s.mayWrite, s.besideCommand = !s.dryRun, true
	notes := &runNotes{view: s.viewOf(sweep.Proposal{}), screen: newScreen(s.Stderr)}
	if s.dryRun {
		notes.say(yellow, "--dry-run is only for enisweep: "+filepath.Base(args[0])+" itself runs as usual.")
	}
	command := child.Command{Args: args, Env: os.Environ(), Stdin: s.Stdin, Stdout: s.Stdout, Stderr: s.Stderr}
	result := s.request().Run(ctx, cmp.Or[run.Programs](s.Programs, child.Processes{}), command, notes)
	if result.Err != nil {
		s.complain("cannot run " + text.Quote(args[0]) + ": " + cmp.Or(errors.Unwrap(result.Err), result.Err).Error())
	}
	notes.summarise(result)
	return result.Exit
}
