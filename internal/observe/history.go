package observe

import (
	"maps"
	"slices"

	"github.com/enisweep/enisweep/internal/classify"
	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/memory"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/reread"
)

// readHistory remembers how each kind of read has fared.
type readHistory struct {
	policy reread.Policy
	byKind map[network.Kind]readState
}

type readState struct {
	reread.Failure
	err error // nil if the latest read worked
}

func (h readHistory) record(of network.Kind, err error) {
	state := readState{Failure: reread.Failure{HasWorked: true}}
	if err != nil {
		state = h.byKind[of]
		state.err, state.Cause = err, cloud.CauseOf(err)
		state.InARow++
	}
	h.byKind[of] = state
}

func (h readHistory) failing(of network.Kind) bool { return h.byKind[of].err != nil }

func (h readHistory) worthRetrying(of network.Kind) bool {
	return h.failing(of) && !h.policy.Hopeless(h.byKind[of].Failure)
}

// errors returns the reads that are failing at the end of a pass.
func (h readHistory) errors(snap *classify.Snapshot, last memory.Memory) (all []classify.ReadError) {
	for _, of := range slices.Sorted(maps.Keys(h.byKind)) {
		state := h.byKind[of]
		if state.err == nil {
			continue
		}
		state.For = last.Age(memory.Failing, string(of), snap.Began)
		// Calls that hang make a pass long, so the limit applies to when the next pass would end, were it as long as this one.
		afterNextPass := state.Failure
		if state.For > 0 {
			afterNextPass.For += 2 * snap.Ended.Sub(snap.Began)
		}
		all = append(all, classify.ReadError{
			Of: of, Err: state.err, Problem: cloud.Describe(state.err), Failure: state.Failure,
			Hopeless: h.policy.Hopeless(state.Failure), GivenUp: h.policy.GivesUp(afterNextPass),
		})
	}
	return all
}
