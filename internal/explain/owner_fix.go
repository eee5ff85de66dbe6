package explain

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/text"
)

// facts holds the values for the placeholders of owners.Fix. Most have one.
type facts map[string][]string

func (f facts) add(name string, values ...string) {
	if values = slices.DeleteFunc(slices.Clone(values), func(v string) bool { return v == "" }); len(values) > 0 {
		f[name] = values
	}
}

func factsOf(sources ...owners.Facts) facts {
	known := facts{}
	for _, source := range sources {
		for name, value := range source {
			known.add(name, value)
		}
	}
	return known
}

var placeholder = regexp.MustCompile(`\{([a-z-]+)(,?)\}`)

// fill replaces the placeholders of a template with what show makes of their values. It reports whether all are known.
func (f facts) fill(template string, show func(string) string) (filled string, complete bool) {
	complete = true
	filled = placeholder.ReplaceAllStringFunc(template, func(match string) string {
		parts := placeholder.FindStringSubmatch(match)
		var shown []string
		for _, value := range f[parts[1]] {
			shown = append(shown, show(value))
		}
		complete = complete && len(shown) > 0
		return strings.Join(shown, cmp.Or(parts[2], " "))
	})
	return filled, complete
}

// OwnerFix returns the smallest of the catalogue's fixes that takes one of an ENI's owners out of all that is being deleted.
func (x Explainer) OwnerFix(e *network.ENI, o *owners.Owner, u owners.User) report.Text {
	known := factsOf(o.Facts, u.Facts, owners.Facts{"id": u.ID, "eni": e.ID, "attachment": e.Attachment.ID, "vpc": e.VPC, "endpoint": o.Endpoint})
	deletedSubnets, subnets := x.split(append([]string{e.Subnet}, u.Subnets...))
	deletedGroups, groups := x.split(slices.Concat(e.Groups, u.Groups))
	known.add("groups", owners.OtherGroup)
	known.add("groups", groups...)
	known.add("other-groups", groups...)
	known.add("deleted-groups", deletedGroups...)
	known.add("subnets", subnets...)
	known.add("deleted-subnets", deletedSubnets...)
	if len(subnets) >= 2 {
		known.add("two-subnets", subnets...)
	}
	onlyDeleted := map[network.Kind]bool{
		"":                        true,
		network.KindSecurityGroup: !x.Deleted[e.VPC] && len(deletedSubnets) == 0 && len(deletedGroups) > 0,
		network.KindSubnet:        !x.Deleted[e.VPC] && len(deletedGroups) == 0 && len(deletedSubnets) > 0,
	}

	var fix report.Text
	for _, candidate := range append(slices.Clip(o.Kind.Fixes), o.Kind.LastResort()) {
		if u.Doubtful && candidate.Proviso != "" {
			return x.compareWithOwner(e.ID, o.Kind)
		}
		if rendered, applies := x.render(candidate, o.Kind.Prerequisites, known); applies && onlyDeleted[candidate.For] {
			fix = rendered
			break
		}
	}
	switch hasCommand := slices.ContainsFunc(fix, func(s report.Span) bool { return s.Command }); {
	case strings.Contains(fix.String(), owners.OtherGroup):
		return say(fix, ", where "+owners.OtherGroup+" is a security group that stays")
	case !hasCommand && u.ID == "" && o.Kind.Find != "":
		return say(fix, "; find it with ", x.aws(o.Kind.Find, ""))
	}
	return fix
}

// compareWithOwner is the fix for a doubtful match, which gets no command that deletes.
func (x Explainer) compareWithOwner(eni string, kind *owners.Kind) report.Text {
	return say("the ENI may be another's that had the same name, or the same subnet and security groups; compare ",
		x.aws("ec2 describe-network-interfaces --network-interface-ids {id}", eni), " with ", x.aws(kind.Find, ""), ", then remove whichever is no longer needed")
}

// split sorts ids into those that are being deleted and those that stay.
func (x Explainer) split(ids []string) (deleted, staying []string) {
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		if x.Deleted[id] {
			deleted = append(deleted, id)
		} else if id != "" {
			staying = append(staying, id)
		}
	}
	return deleted, staying
}

// render writes a fix out, after those of the prerequisites that apply, and reports whether all its facts are known.
func (x Explainer) render(fix owners.Fix, prerequisites []owners.Fix, known facts) (out report.Text, applies bool) {
	if fix.Proviso != "" {
		out = say(fix.Proviso + ", ")
		for _, prerequisite := range prerequisites {
			if step, needed := x.render(prerequisite, nil, known); needed {
				out = say(out, step, ", then ")
			}
		}
	}
	applies = fix.If == "" || len(known[fix.If]) > 0
	for i, step := range fix.Steps {
		do, doIsKnown := known.fill(step.Do, text.Name)
		command, commandIsKnown := known.fill(step.Command, func(value string) string { return shellescape.Quote(text.Name(value)) })
		applies = applies && doIsKnown && commandIsKnown
		if i > 0 {
			do = ", then " + do
		}
		out = say(out, do)
		if command != "" {
			out = say(out, " with ", x.command(command))
		}
	}
	return out, applies
}
