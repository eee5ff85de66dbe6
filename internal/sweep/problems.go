package sweep

import (
	"cmp"
	"maps"
	"slices"

	"github.com/enisweep/enisweep/internal/classify"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/reread"
)

// problem is a read that failed.
type problem struct {
	text   string
	denied bool // by IAM
}

// problems returns each failed read of the pass once. A denial will not pass by itself, so
// it is among them even where it concerns nothing that is in the way.
func (p *pass) problems() []problem {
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
	inTheWay := len(p.Rulings)+len(p.MayBlock) > 0
	for _, e := range p.ReadErrors {
		// With nothing in the way the stack need not be read, so only a refusal is worth an alarm.
		add(e.Problem, e.Cause == reread.Denied, e.Of != classify.OfTeardown || e.Cause == reread.Refused || inTheWay)
	}
	for _, o := range p.Owners {
		addOwner(o, false)
	}
	for _, o := range p.Clusters {
		addOwner(o, false)
	}
	for _, f := range p.Rulings {
		if f.Owner != nil {
			addOwner(f.Owner, true)
		}
	}
	for _, m := range p.Memberships {
		add(m.Problem, m.Denied, inTheWay)
	}
	var all []problem
	for _, text := range slices.Sorted(maps.Keys(denied)) {
		all = append(all, problem{text, denied[text]})
	}
	return all
}
