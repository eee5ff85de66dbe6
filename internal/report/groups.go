package report

import "slices"

// Group is the blockers that share an owner, a verdict and a reason.
type Group struct {
	Blocker          // the first of them, with the targets of all
	IDs     []string // of all of them
}

// Groups gathers blockers, keeping their order.
func Groups(blockers []Blocker) []Group {
	type key struct {
		owner   Owner
		verdict Verdict
		reason  string
	}
	var groups []Group
	index, differ := map[key]int{}, map[key]bool{}
	for _, b := range blockers {
		k := key{b.Owner, b.Verdict, b.Reason}
		if b.SeveralOwners {
			k.owner = Owner{}
		}
		if _, ok := index[k]; !ok {
			index[k] = len(groups)
			groups = append(groups, Group{Blocker: b})
			groups[index[k]].Targets = nil
		}
		g := &groups[index[k]]
		g.IDs = append(g.IDs, b.ID)
		differ[k] = differ[k] || !slices.Equal(b.Fix, g.Fix)
		for _, target := range b.Targets {
			if !slices.Contains(g.Targets, target) {
				g.Targets = append(g.Targets, target)
			}
		}
	}
	for k, i := range index {
		slices.Sort(groups[i].Targets)
		if differ[k] {
			groups[i].Fix = append(slices.Clip(groups[i].Fix), Span{Text: ", and likewise for the others"})
		}
	}
	return groups
}
