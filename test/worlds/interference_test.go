package worlds

import (
	"slices"
	"strings"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
)

// Two faults change the world itself, just before a write. A run without the sweepers has no
// writes, so it makes the same change to the same ENI at the same time. Only then can the runs be compared.

// interference is one such change.
type interference struct {
	Trouble trouble
	ENI     int // its place in run.enis
	After   time.Duration
}

func isENI(id string) bool {
	return strings.HasPrefix(id, "eni-") && !strings.HasPrefix(id, "eni-attach-")
}

func (in *injector) interfere(what trouble, eni string) {
	if what == snatched {
		in.Remove(eni)
		return
	}
	in.Attach(eni, in.Add(awssim.Spec{Kind: awssim.Instance, Subnets: []string{in.AddSubnet(in.AddVPC())}}))
}

// enis returns the world's ENIs in an order that is the same in every run, which their ids are not.
func (r *run) enis() []string {
	ids := slices.Clone(r.stacksENIs)
	for _, part := range r.Parts() {
		if isENI(part.ID) && !slices.Contains(r.stacksENIs, part.ID) {
			ids = append(ids, part.ID)
		}
	}
	return ids
}

func (r *run) noteInterference(what trouble, eni string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Interference = append(r.Interference, interference{what, slices.Index(r.enis(), eni), time.Since(r.start)})
}

func (r *run) repeatInterference() {
	for _, i := range r.Interference {
		r.After(time.Until(r.start.Add(i.After)), func() {
			if enis := r.enis(); i.ENI < len(enis) {
				r.faults.interfere(i.Trouble, enis[i.ENI])
			}
		})
	}
}
