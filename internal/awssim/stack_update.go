package awssim

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Update updates a stack and waits for its cleanup. It returns an error unless the
// status is UPDATE_COMPLETE.
func (s *Stack) Update(spec StackSpec) error {
	if err := s.StartUpdate(spec); err != nil {
		return err
	}
	return s.expect(updateComplete)
}

// StartUpdate begins an update. The spec's name is ignored.
func (s *Stack) StartUpdate(spec StackSpec) error {
	defer s.w.lock()()
	return s.startUpdate(spec)
}

func (s *Stack) startUpdate(spec StackSpec) error {
	if !slices.Contains([]string{createComplete, updateComplete, "UPDATE_ROLLBACK_COMPLETE"}, s.status) || s.parent != nil {
		return fmt.Errorf("stack %s is in %s state and can not be updated", s.Name, s.status)
	}
	before := s.spec
	s.spec = spec
	rev, err := s.prepare(spec.Template, spec.Parameters)
	if err != nil {
		s.spec = before
		return err
	}
	s.token = ""
	s.beginUpdate(rev)
	s.start(func() {
		err := s.update(make(chan struct{}))
		if err != nil && spec.DisableRollback {
			s.setStatus(updateFailed, err.Error())
			return
		}
		if err != nil {
			s.spec = before
			s.rollBack(err.Error())
		}
		s.cleanUp()
	})
	return nil
}

func (s *Stack) beginUpdate(rev revision) {
	outgoing := s.revision
	s.revision, s.outgoing, s.undo, s.operation, s.updated = rev, &outgoing, nil, "UPDATE_STACK", time.Now()
	s.setStatus(updateInProgress, "User Initiated")
}

func (s *Stack) update(cancel chan struct{}) error {
	if err := s.apply(cancel, "update"); err != nil {
		return err
	}
	for _, r := range s.sorted() {
		if _, stays := s.plan[r.logical]; !stays {
			delete(s.resources, r.logical)
			s.awaitingCleanup = append(s.awaitingCleanup, r)
			s.undo = append(s.undo, func() {
				s.resources[r.logical] = r
				s.awaitingCleanup = where(s.awaitingCleanup, func(other *resource) bool { return other != r })
			})
		}
	}
	s.setStatus("UPDATE_COMPLETE_CLEANUP_IN_PROGRESS", "")
	return nil
}

func (s *Stack) rollBack(reason string) {
	s.operation = "ROLLBACK"
	s.setStatus("UPDATE_ROLLBACK_IN_PROGRESS", reason)
	s.revision, *s.outgoing = *s.outgoing, s.revision
	for _, undo := range slices.Backward(s.undo) {
		undo()
	}
	if err := s.publish(); err != nil {
		s.w.problem("rolling back %s: %v", s.Name, err)
	}
	s.setStatus("UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS", "")
}

// cleanUp deletes what an update or its rollback left, here and in nested stacks. After
// three attempts CloudFormation forgets a resource and carries on.
func (s *Stack) cleanUp() {
	if s.outgoing == nil {
		return
	}
	for _, r := range s.awaitingCleanup {
		r.doom()
	}
	nested := where(s.sorted(), func(r *resource) bool { return r.nested != nil && r.nested.outgoing != nil })
	reason, all := "", slices.Concat(s.awaitingCleanup, nested)
	walk(s.w, all, dependents(all), func(r *resource) bool {
		if slices.Contains(nested, r) {
			r.nested.cleanUp()
			return true
		}
		for n := 1; !r.delete(); n++ {
			if n == 3 {
				reason = "Update successful. One or more resources could not be deleted."
				break
			}
			s.w.sleep(s.w.set.CleanupPause)
		}
		r.dropped = true
		return true
	})
	s.awaitingCleanup, s.outgoing, s.undo = nil, nil, nil
	s.setStatus(strings.TrimSuffix(s.status, "_CLEANUP_IN_PROGRESS"), reason)
}
