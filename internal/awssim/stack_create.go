package awssim

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/enisweep/enisweep/internal/awssim/template"
)

const errCancelled = invalid("Resource creation cancelled")

// walk visits items in parallel, each once all that it comes after have succeeded. It
// returns those that failed; what comes after them is not visited.
func walk[T comparable](w *World, items []T, after func(T) []T, visit func(T) bool) (failed []T) {
	done, succeeded := map[T]chan struct{}{}, map[T]bool{}
	for _, item := range items {
		done[item] = make(chan struct{})
	}
	for _, item := range items {
		w.spawn(func() {
			defer close(done[item])
			for _, earlier := range after(item) {
				if c, ok := done[earlier]; ok && (!w.await(c, nil, forever) || !succeeded[earlier]) {
					return
				}
			}
			if succeeded[item] = visit(item); !succeeded[item] {
				failed = append(failed, item)
			}
		})
	}
	for _, item := range items {
		w.await(done[item], nil, forever)
	}
	return failed
}

// attempt turns a rejection into an error.
func attempt(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			rejection, ok := p.(invalid)
			if !ok {
				panic(p)
			}
			err = rejection
		}
	}()
	return f()
}

func (s *Stack) begin(rev revision) {
	s.revision, s.operation = rev, "CREATE_STACK"
	s.w.stacks = append(s.w.stacks, s)
	s.setStatus(createInProgress, "User Initiated")
}

func (s *Stack) createRoot() {
	err := s.apply(s.cancelCreation, "create")
	switch {
	case s.status != createInProgress: // DeleteStack has taken over
	case err == nil:
		s.setStatus(createComplete, "")
	case s.spec.DisableRollback:
		s.setStatus(createFailed, err.Error())
	default:
		s.operation = "ROLLBACK"
		s.doom()
		s.setStatus("ROLLBACK_IN_PROGRESS", err.Error()+" Rollback requested by user.")
		if err := s.deleteAll(); err != nil {
			s.setStatus("ROLLBACK_FAILED", err.Error())
		} else {
			s.setStatus("ROLLBACK_COMPLETE", "")
		}
	}
}

// apply creates and updates resources to match the template. The first failure closes
// cancel, which stops the rest in the whole tree of stacks.
func (s *Stack) apply(cancel chan struct{}, verb string) error {
	failed := walk(s.w, slices.Sorted(maps.Keys(s.plan)), func(name string) []string { return s.plan[name] }, func(name string) bool {
		if closed(cancel) {
			return true
		}
		ok := s.applyResource(name, cancel)
		if !ok && !closed(cancel) {
			close(cancel)
		}
		return ok
	})
	if closed(cancel) {
		slices.Sort(failed)
		return failedTo(verb, failed)
	}
	return s.publish()
}

func failedTo(verb string, names []string) error {
	return invalid(fmt.Sprintf("The following resource(s) failed to %s: [%s].", verb, strings.Join(names, ", ")))
}

func (s *Stack) applyResource(name string, cancel chan struct{}) bool {
	def, old := s.template.Resources[name], s.resources[name]
	r := &resource{stack: s, logical: name, kind: def.Type, needs: s.plan[name], behaviour: s.behaviour(name)}
	evaluated, err := s.template.Eval(map[string]any{"props": def.Properties, "delete": def.DeletionPolicy, "replace": def.UpdateReplacePolicy}, s.env(s.revision))
	if err != nil {
		r.setStatus(createFailed, err.Error())
		return false
	}
	values := evaluated.(map[string]any)
	r.props, _ = values["props"].(map[string]any)
	r.deletionPolicy, _ = values["delete"].(string)
	r.replacePolicy, _ = values["replace"].(string)
	if old == nil {
		return s.add(r, cancel)
	}

	was := *old
	old.needs, old.behaviour, old.deletionPolicy, old.replacePolicy = r.needs, r.behaviour, r.deletionPolicy, r.replacePolicy
	s.undo = append(s.undo, func() {
		old.needs, old.deletionPolicy, old.replacePolicy = was.needs, was.deletionPolicy, was.replacePolicy
	})
	if reflect.DeepEqual(old.props, r.props) && old.nested == nil && !r.behaviour.FailUpdate {
		return true
	}
	return s.change(old, r, cancel)
}

func (s *Stack) add(r *resource, cancel chan struct{}) bool {
	s.resources[r.logical] = r
	s.undo = append(s.undo, func() {
		delete(s.resources, r.logical)
		s.awaitingCleanup = append(s.awaitingCleanup, r)
	})
	r.setStatus(createInProgress, "")
	return r.finish(attempt(func() error { return r.create(cancel) }), createComplete, createFailed)
}

// change updates a resource in place, or puts next in its stead.
func (s *Stack) change(r, next *resource, cancel chan struct{}) bool {
	before := r.props
	r.setStatus(updateInProgress, "")
	current := r
	err := attempt(func() error {
		if r.behaviour.FailUpdate {
			s.w.sleep(s.w.set.ResourceDelay + r.behaviour.CreateTakes)
			s.undo = append(s.undo, func() { r.setStatus(updateComplete, "") })
			return invalid("Resource handler returned message: \"The update failed.\"")
		}
		if r.replacedBy(next) {
			r.setStatus(updateInProgress, "Requested update requires the creation of a new physical resource; hence creating one.")
			current = s.replace(r, next)
			return next.create(cancel)
		}
		replaced := false
		s.undo = append(s.undo, func() {
			if !replaced {
				r.setStatus(updateInProgress, "")
				r.finish(attempt(func() error { return r.revert(before) }), updateComplete, updateFailed)
			}
		})
		physical, err := r.update(next.props, cancel)
		if replaced = err == nil && physical != r.physical; replaced {
			r.props, next.physical, next.made = before, physical, true
			current = s.replace(r, next)
		}
		return err
	})
	return current.finish(err, updateComplete, updateFailed)
}

func (s *Stack) replace(old, next *resource) *resource {
	policy := old.deletionPolicy
	s.resources[old.logical], old.deletionPolicy = next, old.replacePolicy
	s.awaitingCleanup = append(s.awaitingCleanup, old)
	s.undo = append(s.undo, func() {
		s.resources[old.logical], old.deletionPolicy, next.deletionPolicy = old, policy, next.replacePolicy
		s.awaitingCleanup[slices.Index(s.awaitingCleanup, old)] = next
		old.setStatus(updateComplete, "")
	})
	return next
}

// publish evaluates the outputs and their exports.
func (s *Stack) publish() error {
	s.withdraw()
	s.outputs, s.exported = map[string]any{}, map[string]string{}
	for name, o := range s.template.Outputs {
		env := s.env(s.revision)
		if ok, err := s.template.Holds(o.Condition, env); err != nil {
			return err
		} else if !ok {
			continue
		}
		v, err := s.template.Eval(map[string]any{"value": o.Value, "export": o.Export.Name}, env)
		if err != nil {
			return fmt.Errorf("output %s: %w", name, err)
		}
		values := v.(map[string]any)
		s.outputs[name] = values["value"]
		if export, ok := values["export"].(string); ok {
			if _, taken := s.w.exports[export]; taken {
				return fmt.Errorf("export %s is already exported by another stack", export)
			}
			s.exported[name], s.w.exports[export] = export, values["value"]
		}
	}
	return nil
}

func (s *Stack) withdraw() {
	for _, export := range s.exported {
		delete(s.w.exports, export)
	}
	s.exported = nil
}

func (r *resource) parameters() map[string]string {
	given, _ := r.props["Parameters"].(map[string]any)
	params := map[string]string{}
	for name, v := range given {
		params[name] = strings.Join(template.Strings(v), ",")
	}
	return params
}

func (r *resource) createNested(cancel chan struct{}) error {
	s := r.stack
	child := s.w.newStack(r.generatedName(), s)
	child.path = s.path + r.logical + "/"
	rev, err := child.prepare(s.nestedTemplate(r), r.parameters())
	if err != nil {
		return err
	}
	r.nested, r.physical, r.made = child, child.ID, true
	child.begin(rev)
	if err := child.apply(cancel, "create"); err != nil {
		child.setStatus(createFailed, err.Error())
		return invalid(fmt.Sprintf("Embedded stack %s was not successfully created: %v", child.ID, err))
	}
	child.setStatus(createComplete, "")
	return nil
}

func (r *resource) updateNested(cancel chan struct{}) error {
	rev, err := r.nested.prepare(r.stack.nestedTemplate(r), r.parameters())
	if err != nil {
		return err
	}
	r.nested.beginUpdate(rev)
	return r.nested.update(cancel)
}
