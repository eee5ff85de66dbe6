package sweep

import (
	"context"
	"hash/maphash"
	"log/slog"
	"slices"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/decide"
	"github.com/enisweep/enisweep/internal/explain"
	"github.com/enisweep/enisweep/internal/report"
)

// verdictLog logs each blocker when it is first seen, and again only when its verdict or the reason changes.
type verdictLog struct {
	log *slog.Logger
	// logged holds the hash of each blocker's latest entry. A VPC can have 150,000 blockers, and the entries would take 40 MB.
	logged  map[uint64]bool
	denials []string // that have been logged
}

var entrySeed = maphash.MakeSeed()

// entry is what must differ for a blocker to be logged again.
type entry struct {
	id      string
	verdict report.Verdict
	code    report.Code
	note    decide.Note
	owner   string
}

// changes logs what is new, and reports whether anything has changed since the last pass.
func (v *verdictLog) changes(findings []*decide.Finding, words explain.Explainer) bool {
	now := make(map[uint64]bool, len(findings))
	changed := len(findings) != len(v.logged)
	for _, f := range findings {
		e := entry{id: f.ID, verdict: f.Verdict, code: f.Code, note: f.Note}
		if f.ENI != nil && len(f.ENI.Users) > 0 {
			e.owner = f.ENI.Users[0].ID
		}
		hash := maphash.Comparable(entrySeed, e)
		now[hash] = true
		if v.logged[hash] {
			continue
		}
		changed = true
		if v.log.Enabled(context.Background(), slog.LevelInfo) {
			b := words.Blocker(f)
			v.log.Info("verdict", "id", b.ID, "kind", b.Kind, "targets", b.Targets, "verdict", b.Verdict, "code", b.Code, "reason", b.Reason, "fix", b.Fix.String())
		}
	}
	v.logged = now
	return changed
}

func (v *verdictLog) action(r report.Action) {
	level := slog.LevelInfo
	if r.Result == report.Denied || r.Detail != "" {
		level = slog.LevelWarn
	}
	v.log.Log(context.Background(), level, "action", "id", r.ID, "action", r.Action, "result", r.Result, "detail", r.Detail)
}

// denied logs each denial once. The result has only those that still hold at the end.
func (v *verdictLog) denied(problems []problem) {
	for _, p := range problems {
		if p.denied && !slices.Contains(v.denials, p.text) {
			v.denials = append(v.denials, p.text)
			v.log.Warn("a read was denied", "error", p.text)
		}
	}
}

func (v *verdictLog) retry(fault error) {
	v.log.Warn("a call failed and will be tried again", "error", cloud.Describe(fault))
}
