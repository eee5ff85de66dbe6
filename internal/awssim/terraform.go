package awssim

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"time"
)

// Terraform deletes a stack's resources as Terraform and its AWS provider would, and prints what Terraform would. The stack must
// have been deployed with StackSpec.Terraform. Its nested stacks are modules, and what it retains is in a removed block.
type Terraform struct {
	Stack *Stack
	// JSON prints as with -json. Otherwise it prints text, with codes for colour unless NoColour is set.
	JSON, NoColour bool
	// Targeted leaves what the stack retains out of the plan, so that the state keeps it.
	Targeted bool
	// AnswerAfter, unless zero, makes it ask, and wait that long for the answer. That is "no" if Declined is set.
	AnswerAfter time.Duration
	Declined    bool
	// Replaces holds the logical ids of the resources that the plan shows as replaced. Their successors are not simulated.
	Replaces []string

	out       io.Writer
	deletions []TerraformDeletion
}

// TerraformDeletion is Terraform's attempt to delete one resource.
type TerraformDeletion struct {
	Address, ID  string
	Began, Ended time.Time
	// RetriedFrom is when the provider's wait for Lambda's ENIs was over.
	RetriedFrom time.Time
	Failed      bool
}

// The provider's timing, as measured against a mock with Terraform 1.15.5 and provider 6.46.0.
const (
	terraformStarts   = 3 * time.Second
	providerPolls     = 10 * time.Second
	lambdaENIsWaited  = 45 * time.Minute
	lambdaENIsLinger  = 170 * time.Second // for which the provider must see one available before it deletes it
	groupRetriedFor   = 932 * time.Second
	networkRetriedFor = 1217 * time.Second
)

// Deletions returns those that have begun, in that order.
func (t *Terraform) Deletions() []TerraformDeletion {
	defer t.Stack.w.lock()()
	return slices.Clone(t.deletions)
}

// Destroy returns Terraform's exit code. The end of ctx is Ctrl-C.
func (t *Terraform) Destroy(ctx context.Context, out io.Writer) int {
	exit, done := 1, make(chan struct{})
	unlock := t.Stack.w.lock()
	t.out = out
	t.Stack.w.spawn(func() {
		defer close(done)
		if t.destroy(ctx.Done()) {
			exit = 0
		}
	})
	unlock()
	<-done
	return exit
}

func (t *Terraform) destroy(interrupt <-chan struct{}) (succeeded bool) {
	s, w := t.Stack, t.Stack.w
	all := s.managed()
	if w.await(interrupt, nil, terraformStarts) {
		return false
	}
	t.printPlan(all)
	if t.AnswerAfter > 0 {
		t.printPrompt()
		if w.await(interrupt, nil, t.AnswerAfter) || t.Declined {
			t.printText("\nDestroy cancelled.\n")
			return false
		}
		t.printText("")
	}
	s.beginDelete(deleteInProgress)
	users := map[*resource][]*resource{}
	for _, r := range all {
		for _, needed := range r.dependencies() {
			users[needed] = append(users[needed], r)
		}
	}
	failed := walk(w, all, func(r *resource) []*resource { return users[r] }, func(r *resource) bool {
		return !closed(interrupt) && (!r.markedForDeletion || t.delete(r, interrupt))
	})
	t.printEnd(len(failed) == 0, closed(interrupt))
	s.setStatus(choose(len(failed) == 0, deleteComplete, deleteFailed), "")
	return len(failed) == 0
}

func (t *Terraform) delete(r *resource, interrupt <-chan struct{}) bool {
	w, i, done := t.Stack.w, len(t.deletions), make(chan struct{})
	t.deletions = append(t.deletions, TerraformDeletion{Address: r.address(), ID: r.physical, Began: time.Now()})
	r.setStatus(deleteInProgress, "")
	t.printStep(r, "apply_start", "Destroying... [id=%s]", r.terraformID())
	w.spawn(func() {
		for !w.await(done, nil, 10*time.Second) {
			t.printStep(r, "apply_progress", "Still destroying... [id=%s, %s elapsed]", r.terraformID(), time.Since(r.changed).Round(time.Second))
		}
	})
	err := t.provide(r, interrupt, func() { t.deletions[i].RetriedFrom = time.Now() })
	close(done)
	t.deletions[i].Ended, t.deletions[i].Failed = time.Now(), err != nil
	if err == nil {
		t.printStep(r, "apply_complete", "Destruction complete after %s", time.Since(r.changed).Round(time.Second))
	} else if t.JSON { // the text has no line for a failure
		t.printStep(r, "apply_errored", "Destruction errored")
	}
	return r.finish(err, deleteComplete, deleteFailed)
}

const errInterrupted = invalid("execution halted")

// provide is the provider's part of a deletion.
func (t *Terraform) provide(r *resource, interrupt <-chan struct{}, retriesBegin func()) error {
	w := t.Stack.w
	if w.await(interrupt, nil, w.set.ResourceDelay/2+r.behaviour.DeleteTakes) {
		return errInterrupted
	}
	switch r.deleteAttempts++; {
	case r.deleteAttempts <= r.behaviour.FailDeletes, r.owner != nil && r.owner.spec.Protected:
		return invalid(r.physical + " cannot be deleted in its present state")
	case r.inner != nil:
		return r.destroyEnvironment()
	case r.owner != nil && r.behaviour.EndsAfter > 0:
		w.later(r.behaviour.EndsAfter, r.owner.delete)
		return nil
	case r.owner != nil:
		r.owner.delete()
		return choose[error](w.await(r.owner.done, interrupt, forever), nil, errInterrupted)
	case r.remove == nil:
		return nil
	}
	if err := t.awaitLambdaENIs(r, interrupt); err != nil {
		return err
	}
	retriesBegin()
	deadline := time.Now().Add(choose(r.madeType() == "AWS::EC2::SecurityGroup", groupRetriedFor, networkRetriedFor))
	for pause := 500 * time.Millisecond; ; pause = min(2*pause, providerPolls) {
		switch refusal := r.remove(); {
		case refusal == nil:
			return nil
		case time.Now().Add(pause).After(deadline):
			return refusal
		case w.await(interrupt, nil, pause):
			return errInterrupted
		}
	}
}

// awaitLambdaENIs waits for those that are in a security group or subnet when its deletion begins, and deletes them.
func (t *Terraform) awaitLambdaENIs(r *resource, interrupt <-chan struct{}) error {
	w, n, began := t.Stack.w, t.Stack.w.nodes[r.physical], time.Now()
	if r.isCustom() || n == nil || n.kind != groupNode && n.kind != subnetNode {
		return nil
	}
	waiting := where(w.eniList, func(e *eni) bool {
		return !e.gone && e.blocks(n) && strings.HasPrefix(e.Description, "AWS Lambda VPC ENI")
	})
	availableSince := map[*eni]time.Time{}
	for {
		waiting = where(waiting, func(e *eni) bool {
			availableSince[e] = choose(e.Status == Available, cmp.Or(availableSince[e], time.Now()), time.Time{})
			if !e.gone && e.Status == Available && time.Since(availableSince[e]) >= lambdaENIsLinger {
				w.removeENI(e)
			}
			return !e.gone
		})
		switch {
		case len(waiting) == 0:
			return nil
		case time.Since(began) >= lambdaENIsWaited:
			return invalid("waiting for Lambda ENI to become available for detachment: timeout")
		case w.await(interrupt, nil, providerPolls):
			return errInterrupted
		}
	}
}
