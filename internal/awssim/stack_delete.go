package awssim

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/awssim/wire"
)

// DeleteOptions are DeleteStack's. Retain and Force need a stack in DELETE_FAILED.
type DeleteOptions struct {
	Retain  []string // logical ids
	Force   bool
	Express bool
	Token   string // ClientRequestToken
}

// Delete deletes the stack, waits, and returns its status. It can be called again after
// DELETE_FAILED. It panics if CloudFormation refuses to begin.
func (s *Stack) Delete() string {
	if err := s.StartDelete(DeleteOptions{}); err != nil {
		panic(err)
	}
	return s.Wait()
}

// StartDelete begins to delete the stack.
func (s *Stack) StartDelete(o DeleteOptions) error {
	defer s.w.lock()()
	if err := s.startDelete(o); err != nil {
		return err
	}
	return nil
}

func validation(format string, args ...any) *wire.Error {
	return wire.Errorf("ValidationError", format, args...)
}

func (s *Stack) startDelete(o DeleteOptions) *wire.Error {
	switch {
	case s.status == deleteComplete || s.status == deleteInProgress:
		return nil
	case o.Token != "" && slices.ContainsFunc(s.events, func(e Event) bool { return e.Token == o.Token }):
		return wire.Errorf("TokenAlreadyExistsException", "The ClientRequestToken %s already exists", o.Token)
	case s.root.busy() && (s != s.root || s.status != createInProgress):
		return validation("Stack [%s] cannot be deleted while in status %s", s.Name, s.root.status)
	case (o.Force || len(o.Retain) > 0) && s.status != deleteFailed:
		return validation("Invalid operation on stack [%s]. Resources can be retained, or deletion forced, only when the stack is in the DELETE_FAILED state.", s.ID)
	}
	for _, name := range o.Retain {
		if r := s.resources[name]; r == nil || r.status == deleteComplete {
			return validation("The specified resources to retain must be in a valid state. Do not specify resources that are in the DELETE_COMPLETE state: [%s]", name)
		}
	}
	s.root.token = o.Token
	if reason := s.exportInUse(); reason != "" {
		s.acceptAndCancel(reason)
		return nil
	}
	if s.status == createInProgress && !closed(s.cancelCreation) {
		close(s.cancelCreation)
	}
	for _, name := range o.Retain {
		s.resources[name].keep()
	}
	if s.forced = o.Force; o.Force {
		for _, r := range where(s.sorted(), func(r *resource) bool { return r.status == deleteFailed }) {
			r.keepWithNeeds()
		}
	}
	s.root.spec.Express = s.root.spec.Express || o.Express
	s.staleStatus, s.staleUntil = s.status, time.Now().Add(s.w.set.StaleStatus)
	s.beginDelete(deleteInProgress)
	s.root.start(func() { _ = s.finishDelete() }) // The status carries the error.
	return nil
}

// exportInUse says which export of the stack another imports, if one does.
func (s *Stack) exportInUse() string {
	for _, export := range slices.Sorted(maps.Values(s.exported)) {
		for _, other := range s.w.stacks {
			if other.imports[export] && other.root != s.root && other.status != deleteComplete {
				return fmt.Sprintf("Export %s cannot be deleted as it is in use by %s", export, other.Name)
			}
		}
	}
	return ""
}

// acceptAndCancel shows a deletion that touches no resource, and then the status from before it.
func (s *Stack) acceptAndCancel(reason string) {
	before := s.status
	s.setStatus(deleteInProgress, "User Initiated")
	s.root.start(func() {
		s.w.sleep(s.w.set.CancelAfter)
		s.setStatus(before, reason)
	})
}

func (s *Stack) beginDelete(status string) {
	s.operation, s.deleted = "DELETE_STACK", time.Now()
	s.doom()
	s.setStatus(status, "User Initiated")
}

func (s *Stack) finishDelete() error {
	if err := s.deleteAll(); err != nil {
		s.setStatus(deleteFailed, err.Error())
		return err
	}
	s.withdraw()
	s.setStatus(deleteComplete, "")
	return nil
}

func (s *Stack) deleteAll() error {
	all := s.all()
	var failed []string
	walk(s.w, all, dependents(all), func(r *resource) bool {
		deleted := r.delete()
		if !deleted {
			failed = append(failed, r.logical)
		}
		return deleted || s.w.set.GoesOnAfterFailure
	})
	if slices.Sort(failed); len(failed) > 0 {
		return failedTo("delete", failed)
	}
	return nil
}

// dependents gives, for each resource, those that must be deleted before it.
func dependents(all []*resource) func(*resource) []*resource {
	needing := map[string][]*resource{}
	for _, r := range all {
		for _, need := range r.needs {
			needing[need] = append(needing[need], r)
		}
	}
	return func(r *resource) []*resource { return needing[r.logical] }
}

// doom records the ground truth that the stack's resources are meant to go.
func (s *Stack) doom() {
	s.w.changed = time.Now()
	for _, r := range s.all() {
		r.doom()
	}
}

func (r *resource) doom() {
	// RetainExceptOnCreate deletes only what the operation now rolling back created.
	rollback := r.stack.root.operation == "ROLLBACK"
	r.markedForDeletion = !r.kept && r.deletionPolicy != "Retain" && (r.deletionPolicy != "RetainExceptOnCreate" || rollback)
	if r.markedForDeletion && r.nested != nil {
		r.nested.doom()
	}
	if r.markedForDeletion && r.inner != nil {
		r.inner.doom()
	}
}

func (r *resource) keep() {
	r.kept, r.markedForDeletion = true, false
	if r.nested != nil {
		for _, inner := range r.nested.resources {
			inner.keep()
		}
	}
}

func (r *resource) keepWithNeeds() {
	r.keep()
	for _, need := range r.needs {
		if other := r.stack.resources[need]; other != nil && !other.kept {
			other.keepWithNeeds()
		}
	}
}

// delete deletes one resource, and reports whether the stack may go on past it.
func (r *resource) delete() bool {
	for r.status == createInProgress { // its creation has been cancelled, and has yet to stop
		r.stack.w.sleep(r.stack.w.set.ResourceDelay)
	}
	switch {
	case r.status == deleteComplete || r.status == deleteSkipped:
		return true
	case !r.made:
		r.setStatus(deleteComplete, "")
		return true
	case !r.markedForDeletion:
		r.setStatus(deleteSkipped, "")
		return true
	}
	r.setStatus(deleteInProgress, "")
	return r.finish(r.destroy(), deleteComplete, deleteFailed)
}

func (r *resource) destroy() error {
	w := r.stack.w
	w.sleep(w.set.ResourceDelay + r.behaviour.DeleteTakes)
	if r.deleteAttempts++; r.deleteAttempts <= r.behaviour.FailDeletes {
		return handlerError(wire.Errorf("InvalidState", "%s cannot be deleted in its present state.", r.physical))
	}
	switch {
	case r.nested != nil:
		return r.destroyNested()
	case r.isSweeper():
		_, err := r.request("Delete", nil, nil)
		return err
	case r.inner != nil:
		return r.destroyEnvironment()
	case r.owner != nil && r.behaviour.EndsAfter > 0:
		w.later(r.behaviour.EndsAfter, r.owner.delete)
		return nil
	case r.owner != nil:
		return r.destroyOwner()
	case r.remove == nil:
		return nil
	}
	deadline := time.Now().Add(w.set.RetryWindow)
	for interval := w.set.RetryInterval; ; interval = max(interval, min(2*interval, w.set.RetryBackoff)) {
		err := r.remove()
		if err == nil {
			return nil
		}
		if !time.Now().Before(deadline) {
			return handlerError(err)
		}
		w.sleep(min(interval, time.Until(deadline)))
	}
}

func handlerError(err *wire.Error) error {
	return invalid(fmt.Sprintf(`Resource handler returned message: "%s (Service: Ec2, Status Code: %d, Request ID: %s)" (HandlerErrorCode: InvalidRequest)`,
		err.Message, err.Status, wire.RequestID))
}

func (r *resource) destroyNested() error {
	child := r.nested
	if child.status == deleteComplete {
		return nil
	}
	rollback := child.w.set.NestedRollbackStatus && child.root.status == "ROLLBACK_IN_PROGRESS"
	child.beginDelete(choose(rollback, "ROLLBACK_IN_PROGRESS", deleteInProgress))
	if err := child.finishDelete(); err != nil {
		return invalid(fmt.Sprintf("Embedded stack %s was not successfully deleted: %v", child.ID, err))
	}
	return nil
}

func (r *resource) destroyOwner() error {
	w, o, spec := r.stack.w, r.owner, r.stack.root.spec
	if o.spec.Protected {
		return handlerError(wire.Errorf("OperationNotPermitted", "%s cannot be deleted because deletion protection is enabled", o.ID))
	}
	o.delete()
	if spec.Express {
		return nil
	}
	w.await(o.done, nil, forever)
	if o.Kind != Lambda || o.version != "" || spec.NoLambdaWait || w.set.LambdaWait == 0 {
		return nil
	}
	lingers := func() bool {
		return slices.ContainsFunc(o.enis, func(e *eni) bool { return !e.gone && e.orphan() && slices.Contains(e.owners, o) })
	}
	if lingers() {
		r.setStatus(deleteInProgress, "CloudFormation is waiting for NetworkInterfaces associated with the Lambda Function to be cleaned up.")
	}
	for deadline := time.Now().Add(w.set.LambdaWait); lingers() && time.Now().Before(deadline); {
		w.sleep(w.set.RetryInterval)
	}
	return nil
}
