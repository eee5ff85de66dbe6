package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/decide"
	"github.com/enisweep/enisweep/internal/props"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/sweep"
	"github.com/enisweep/enisweep/internal/text"
)

// session is one run of a command. With several stacks, each has a copy of its own.
type session struct {
	*app
	subject subject
	stackID string // of subject.stack, if a listing gave it
	// foundRunning says that a listing gave the stack while somebody else's operation on it was under way.
	foundRunning bool
	// name, with several stacks, starts each message about this one.
	name     string
	extras   []props.Extra
	timeout  time.Duration
	deadline time.Time
	mayWrite bool

	aws      *cloud.Clients
	sources  []aws.CredentialSource
	account  string
	members  []member // of the stack, when it was planned
	failures []member // what has failed to delete while the stack was followed

	out     *screen // takes what a person reads
	answers *bufio.Reader
}

func (a *app) newSession(args []string, timeout time.Duration) (*session, error) {
	named, err := parseSubject(args)
	if err != nil {
		return nil, err
	}
	return a.sessionFor(named, timeout)
}

func (a *app) sessionFor(named subject, timeout time.Duration) (s *session, err error) {
	s = &session{app: a, subject: named, timeout: timeout, deadline: time.Now().Add(timeout), out: newScreen(a.Stdout), answers: bufio.NewReader(a.Stdin)}
	if a.json {
		s.out = newScreen(a.Stderr)
	}
	if s.extras, err = a.extras(); err != nil {
		return nil, err
	}
	if a.region, err = parseRegion(a.region); err != nil {
		return nil, fmt.Errorf("--region: %w", err)
	}
	a.roleARN = strings.TrimFunc(a.roleARN, packaging)
	if role, err := arn.Parse(a.roleARN); a.roleARN != "" && (err != nil || role.Service != "iam" || !strings.HasPrefix(role.Resource, "role/")) {
		return nil, fmt.Errorf("--role-arn: %s is not valid; expected arn:aws:iam::ACCOUNT:role/NAME", text.Quote(a.roleARN))
	}
	if a.region != "" && s.subject.region != "" && a.region != s.subject.region {
		return nil, fmt.Errorf("what you named is in %s, and --region says %s; leave --region out", s.subject.region, a.region)
	}
	a.region, a.profile = cmp.Or(a.region, s.subject.region), strings.TrimSpace(a.profile)
	return s, nil
}

func (s *session) where() string { return "account " + s.account + ", Region " + s.region }

// command is the enisweep command for the same subject, as it can be pasted.
func (s *session) command(verb string, more ...string) string {
	args := append([]string{"enisweep", verb}, s.subject.ids...)
	if s.subject.stack != "" {
		args = append(args, s.subject.stack)
	}
	args = append(args, "--region", s.region)
	if len(s.extras) > 0 {
		args = append(args, "--also-delete", props.JoinExtras(s.extras))
	}
	return shellescape.QuoteCommand(append(args, more...))
}

// withProfile keeps a pasted command in the account that it is about.
func (s *session) withProfile(command string) string {
	if s.profile == "" {
		return command
	}
	return command + " --profile " + shellescape.Quote(s.profile)
}

var errInterrupted = errors.New("interrupted; nothing was changed")

// plan signs in and gives verdicts on the subject without writing. Result.Err says if it could not.
func (s *session) plan(interrupt context.Context, forecast bool) sweep.Result {
	if err := s.connectInTime(interrupt); err != nil {
		return sweep.Result{Report: report.New(report.Skipped, ""), Err: err}
	}
	defer newScreen(s.Stderr).status("Reading " + s.where()).stop()
	return s.read(interrupt, forecast)
}

func (s *session) connectInTime(interrupt context.Context) error {
	ctx, cancel := context.WithDeadline(interrupt, s.deadline)
	defer cancel()
	if err := s.connect(ctx); interrupt.Err() == nil {
		return err
	}
	return errInterrupted
}

func (s *session) read(interrupt context.Context, forecast bool) sweep.Result {
	ctx, cancel := context.WithDeadline(interrupt, s.deadline)
	defer cancel()
	job := s.job(cmp.Or(s.stackID, s.subject.stack), s.subject.ids)
	job.DryRun, job.Forecast, job.Consent.Any = true, forecast, true
	r := sweep.Run(ctx, s.aws, slog.New(slog.DiscardHandler), job)
	s.members = members(r.Tree, r.Stack, "")
	return s.ifCutShort(interrupt, r)
}

// ifCutShort makes an error of a plan that Ctrl-C or the timeout has ended.
func (s *session) ifCutShort(interrupt context.Context, r sweep.Result) sweep.Result {
	switch {
	case interrupt.Err() != nil:
		r.Err = errInterrupted
	case r.Err == nil && r.Status == report.Timeout:
		r.Err = fmt.Errorf("could not read everything in %s; try a longer --timeout", brief(s.timeout))
	}
	return r
}

func (s *session) job(stack string, targets []string) sweep.Job {
	return sweep.Job{Stack: stack, DescribeNested: true, Request: decide.Request{
		Trigger: decide.CLI, Consent: decide.Consent{AtPrompt: !s.yes}, Started: time.Now(), Deadline: s.deadline,
		Properties: props.Properties{Targets: targets, AlsoDelete: s.extras},
	}}
}

func (s *session) explain(ctx context.Context) int {
	if s.subject.several() {
		return s.explainSeveral(ctx)
	}
	r := s.plan(ctx, true)
	s.showExplanation(r)
	return s.finish(r, s.exitExplained(r))
}

func (s *session) showExplanation(r sweep.Result) {
	if r.Err == nil && !s.json {
		s.showPlan(s.out, r)
		s.showNext(s.out, r)
		s.showWithoutSweeper(s.out, r)
	}
}

func (s *session) exitExplained(r sweep.Result) int {
	if exit := exitFor(r); exit != exitClear || len(s.otherFailures(r)) == 0 {
		return exit
	}
	return exitBlocked
}

// has leaves out what waits only for a person to clear another blocker.
func has(r sweep.Result, verdict report.Verdict) bool {
	return slices.ContainsFunc(r.Blockers, func(b report.Blocker) bool { return b.Verdict == verdict && len(b.WaitsFor) == 0 })
}

// removable returns the ids of the blockers that a sweep would remove. It is never nil.
func removable(r sweep.Result) map[string]bool {
	ids := map[string]bool{}
	for _, b := range r.Blockers {
		if b.Verdict.Writes() {
			ids[b.ID] = true
		}
	}
	return ids
}

// exitFor gives the exit code for what was read, however much was not.
func exitFor(r sweep.Result) int {
	switch {
	case has(r, report.Block) || r.Status == report.Blocked:
		return exitBlocked
	case r.Status == report.Planned && len(removable(r)) > 0:
		return exitSweepable
	case has(r, report.Wait) || r.Status == report.Timeout:
		return exitWaiting
	case r.Status == report.Skipped:
		return exitError
	}
	return exitClear
}

// finish reports what could not be read, prints the JSON, and returns the exit code.
func (s *session) finish(r sweep.Result, exit int) int {
	exit = s.reportErrors(&r, exit)
	return s.printJSON(s.document(r), exit)
}

// reportErrors says what could not be read, in the result too, and returns the exit code in the light of that.
func (s *session) reportErrors(r *sweep.Result, exit int) int {
	switch {
	case r.Err != nil:
		r.Status, r.Message, exit = report.Skipped, s.advise(r.Err), exitError
		r.Errors = []string{r.Message}
		s.complain(s.name + r.Message)
	case len(r.Errors) > 0:
		advice := "try again"
		if r.Denied {
			advice = s.grant()
		}
		s.complain(s.name + "could not read everything: " + text.List(slices.Compact(slices.Clone(r.Errors)), 5) + "; " + advice)
		exit = exitError
	case r.Status == report.Skipped:
		s.complain(s.name + r.Message)
	}
	return exit
}

// ask reads one line. The time that a person takes does not count towards the timeout.
func (s *session) ask(ctx context.Context, question string) (string, error) {
	defer func(asked time.Time) { s.deadline = s.deadline.Add(time.Since(asked)) }(time.Now())
	prompt := newScreen(s.Stderr)
	prompt.write(prompt.paint(bold, question) + " ")
	answer := make(chan string, 1)
	go func() {
		defer close(answer)
		if line, err := s.answers.ReadString('\n'); err == nil {
			answer <- strings.TrimSpace(line)
		}
	}()
	select {
	case line, ok := <-answer:
		if ok {
			return line, nil
		}
	case <-ctx.Done():
	}
	prompt.write("\n")
	return "", errors.New("there was no answer")
}
