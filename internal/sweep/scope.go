package sweep

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/decide"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/observe"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/reread"
	"github.com/enisweep/enisweep/internal/stack"
)

// staleStatusFor is how long a stack may go on showing its old status after it has sent a Delete.
const staleStatusFor = 20 * time.Second

var errStaleStatus = errors.New("the stack does not show its operation yet")

// targetScope is the answer to "which of the targets will be deleted?".
type targetScope struct {
	Targets []decide.Target
	// Tree is nil without a stack. Own is the stack in it that the job named.
	Tree *stack.Tree
	Own  *stack.Stack
}

// ReadScope reads the job's stack and nothing of what is in the targets, so the result lists no blockers.
func ReadScope(ctx context.Context, aws *cloud.Clients, job Job) Result {
	scope, err := newScopeReader(aws, &job).read(ctx, true)
	snap := &decide.Snapshot{ScopeRead: err == nil, Stack: scope.Tree, Targets: scope.Targets}
	outcome := decide.Outcome{Status: report.Planned}
	if !slices.ContainsFunc(scope.Targets, func(t decide.Target) bool { return t.Depth > decide.None }) {
		outcome = decide.Outcome{Status: report.Skipped, ReadFailed: err != nil}
	}
	return state{job: job, region: aws.Region, snap: snap, own: scope.Own, readErr: err}.result(outcome)
}

// scopeReader reads as much of the stack as it takes to give each target a depth.
type scopeReader struct {
	aws      *cloud.Clients
	job      *Job
	stacks   *observe.Stacks // nil without a stack
	resolver *observe.StackResolver

	succeeded bool // at least once
	// existing holds the tags of the targets that the stack does not list, where that had to be asked.
	existing map[string]network.Tags
	// reached holds the targets that a watch has seen CloudFormation try to delete.
	reached []string
}

func newScopeReader(aws *cloud.Clients, job *Job) *scopeReader {
	s := &scopeReader{aws: aws, job: job, resolver: observe.NewStackResolver(aws.CloudFormation())}
	if job.Stack != "" {
		s.stacks = observe.NewStacks(aws, job.Stack, job.Resource, job.Started)
		s.stacks.Include(job.ByPerson || job.Watches) // the targets are then all that remains of it
	}
	if job.Watches {
		s.stacks.Accept = s.acceptWatched
		s.reached = slices.DeleteFunc(slices.Clone(job.Reached), func(id string) bool { return network.KindOf(cmp.Or(network.AttachedVPC(id), id)) == "" })
	}
	return s
}

// read reads the stacks' statuses again only if told to, since they seldom change while a sweeper runs.
func (s *scopeReader) read(ctx context.Context, statuses bool) (targetScope, error) {
	if s.job.Watches {
		return s.readWatched(ctx)
	}
	// Nothing keeps the stack's operation from ending under a person, so for them the status may change at any time.
	tree, own, err := s.readStack(ctx, statuses || !s.succeeded || s.job.ByPerson)
	if err == nil && s.includeStacksOfTargets(ctx, tree) {
		tree, own, err = s.readStack(ctx, false)
	}
	if err != nil {
		return targetScope{}, err
	}
	if s.job.DescribeNested && tree != nil {
		if err := s.stacks.DescribeNested(ctx, tree); err != nil {
			return targetScope{}, err
		}
	}
	if tree != nil && s.job.Targets == nil {
		s.job.Targets = tree.Remaining(own)
	}
	// Only its tags tell that an update has removed a target from the stack; and a person wants to hear of a mistyped id.
	if s.existing == nil && (tree == nil && s.job.ByPerson || tree != nil && tree.Root().Status.CleaningUp()) {
		if s.existing, err = s.readExisting(ctx, s.unlisted(tree)); err != nil {
			return targetScope{}, err
		}
	}
	s.succeeded = true
	return targetScope{decide.Scope(s.job.Request, tree, s.existing), tree, own}, nil
}

func (s *scopeReader) readStack(ctx context.Context, statuses bool) (*stack.Tree, *stack.Stack, error) {
	if s.stacks == nil {
		return nil, nil, nil
	}
	tree, own, err := s.stacks.Read(ctx, statuses)
	if err != nil {
		return nil, nil, err
	}
	job := s.job
	noOperation := !own.Status.Running() || !tree.Root().Status.Running()
	switch {
	case job.Forecast && job.InStack:
		tree.AssumedDeleted = tree.Root()
	case job.Forecast && own.Status.Healthy(), job.ByPerson && own.Status.DeleteFailed():
		tree.AssumedDeleted = own
	case job.ByPerson && own.Status.Healthy():
		return nil, nil, &HealthyError{own.Name, own.Status, own.Reason}
	case job.Awaited && !s.succeeded && noOperation && tree.Read.Sub(job.Started) < staleStatusFor:
		return nil, nil, errStaleStatus
	}
	return tree, own, nil
}

func (s *scopeReader) unlisted(tree *stack.Tree) []string {
	return slices.DeleteFunc(slices.Clone(s.job.Targets), func(id string) bool { return tree.Member(id) != nil })
}

// includeStacksOfTargets finds the nested stacks that hold targets, and reports whether there are more to read.
func (s *scopeReader) includeStacksOfTargets(ctx context.Context, tree *stack.Tree) bool {
	unlisted, unread := s.unlisted(tree), tree.Unread()
	if s.succeeded || len(unlisted) == 0 || len(unread) == 0 {
		return false
	}
	// CloudFormation cannot say which stack had a resource that an update has removed. And
	// reading a nested stack takes two calls, so with few of them asking saves nothing.
	if tree.Root().Status.CleaningUp() || len(unread) <= len(unlisted) || s.resolver.Ask(ctx, unlisted, false) != nil {
		return s.stacks.Include(true)
	}
	more := false
	for _, id := range unlisted {
		m := s.resolver.Known[id]
		if m.Read && m.RootID != tree.Root().ID {
			continue
		}
		child := slices.ContainsFunc(unread, func(r *stack.Resource) bool { return r.Physical == m.StackID })
		more = s.stacks.Include(!child, m.StackID) || more
	}
	return more
}

// readExisting believes that a target does not exist only if two listings lack it.
func (s *scopeReader) readExisting(ctx context.Context, ids []string) (map[string]network.Tags, error) {
	existing, err := observe.Existing(ctx, s.aws.EC2(), ids)
	if err != nil || len(existing) == len(ids) {
		return existing, err
	}
	sleep(ctx, reread.ConfirmAfter)
	again, err := observe.Existing(ctx, s.aws.EC2(), ids)
	if err != nil {
		return nil, err
	}
	maps.Copy(existing, again)
	return existing, nil
}

// account returns the id of the account that the sweep runs in.
func (s *scopeReader) account(ctx context.Context, tree *stack.Tree) (string, error) {
	stackID := s.job.Stack
	if tree != nil {
		stackID = tree.Root().ID
	}
	if id, err := arn.Parse(stackID); err == nil {
		return id.AccountID, nil
	}
	out, err := s.aws.STS().GetCallerIdentity(ctx, nil)
	if err != nil {
		return "", err
	}
	return aws.ToString(out.Account), nil
}
