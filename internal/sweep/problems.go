package sweep

import (
	"cmp"
	"maps"
	"slices"

	"github.com/enisweep/enisweep/internal/decide"
	"github.com/enisweep/enisweep/internal/owners"
)

// problem is a read that failed.
type problem struct {
	text   string
	denied bool // by IAM
}

// problems returns each failed read of the pass once. A denial will not pass by itself, so
// it is among them even where it concerns nothing that is in the way.
func (s state) problems() []problem {
	denied := map[string]bool{}
	add := func(text string, isDenied, matters bool) {
		if text != "" && (isDenied || matters) {
			denied[text] = isDenied
		}
	}
	addOwner := func(o *owners.Owner, matters bool) {
		add(cmp.Or(o.Problem, o.DetailProblem), o.Denied, matters)
		if o.Deletable != nil {
			add(o.Deletable.Creator.Problem, o.Deletable.Creator.Denied, matters)
		}
	}
	inTheWay := len(s.decision.Findings) > 0
	for _, e := range s.snap.ReadErrors {
		// With nothing in the way the stack need not be read, so only a refusal is worth an alarm.
		add(e.Problem, e.Denied, e.Of != decide.OfStack || e.Refused || inTheWay)
	}
	for _, o := range s.snap.Owners {
		addOwner(o, false)
	}
	for _, o := range s.snap.Clusters {
		addOwner(o, false)
	}
	for _, f := range s.decision.Findings {
		if f.Owner != nil {
			addOwner(f.Owner, true)
		}
	}
	for _, m := range s.snap.Memberships {
		add(m.Problem, m.Denied, inTheWay)
	}
	var all []problem
	for _, text := range slices.Sorted(maps.Keys(denied)) {
		all = append(all, problem{text, denied[text]})
	}
	return all
}
