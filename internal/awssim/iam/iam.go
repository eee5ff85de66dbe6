// Package iam evaluates identity policies as IAM does: an explicit Deny wins, and
// anything not allowed is denied.
package iam

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/enisweep/enisweep/internal/awssim/wire"
)

// Resource is one thing that a request acts on, with the condition keys it has.
type Resource struct {
	ARN  string
	Keys map[string]string
}

// Policy is a list of statements. Policies combine by appending.
type Policy []statement

type statement struct {
	Sid, Effect                              string
	Action, NotAction, Resource, NotResource oneOrMany[scalar]
	Condition                                map[string]map[string]oneOrMany[scalar]
}

type oneOrMany[T any] []T

func (l *oneOrMany[T]) UnmarshalJSON(b []byte) error {
	if b[0] != '[' {
		b = slices.Concat([]byte("["), b, []byte("]"))
	}
	dec := json.NewDecoder(bytes.NewReader(b))
	dec.DisallowUnknownFields()
	return dec.Decode((*[]T)(l))
}

// scalar is a string, or a boolean or number read as one.
type scalar string

func (s *scalar) UnmarshalJSON(b []byte) error {
	switch b[0] {
	case '"':
		return json.Unmarshal(b, (*string)(s))
	case '{', '[':
		return fmt.Errorf("expected a string, found %s", b)
	}
	*s = scalar(b)
	return nil
}

// Parse reads a policy document. It refuses what it cannot evaluate.
func Parse(document []byte) (Policy, error) {
	var doc struct{ Statement oneOrMany[statement] }
	if err := json.Unmarshal(document, &doc); err != nil {
		return nil, fmt.Errorf("policy: %w", err)
	}
	for i, s := range doc.Statement {
		if s.Effect != "Allow" && s.Effect != "Deny" || len(s.Action)+len(s.NotAction) == 0 || len(s.Resource)+len(s.NotResource) == 0 {
			return nil, fmt.Errorf("policy: statement %d needs an Effect, an Action and a Resource", i+1)
		}
		for name := range s.Condition {
			if op := parseOperator(name); op.compare == nil && !op.null {
				return nil, fmt.Errorf("policy: statement %d: unknown condition operator %s", i+1, name)
			}
		}
	}
	return append(Policy{}, doc.Statement...), nil
}

// Actions returns the actions that Allow statements name, sorted.
func (p Policy) Actions() []string {
	var actions []string
	for _, s := range p {
		for _, a := range s.Action {
			if s.Effect == "Allow" {
				actions = append(actions, string(a))
			}
		}
	}
	slices.Sort(actions)
	return slices.Compact(actions)
}

// Grants reports whether the action is allowed on anything at all.
func (p Policy) Grants(action string) bool {
	return slices.ContainsFunc(p, func(s statement) bool { return s.Effect == "Allow" && s.names(action) })
}

// Allows reports whether the action is allowed on the resource.
func (p Policy) Allows(action string, r Resource) bool {
	allowed := false
	for _, s := range p {
		if s.names(action) && covers(s.Resource, s.NotResource, r.ARN, wire.Match) && s.holds(r) {
			if s.Effect == "Deny" {
				return false
			}
			allowed = true
		}
	}
	return allowed
}

func (s statement) names(action string) bool {
	return covers(s.Action, s.NotAction, action, func(pattern, a string) bool {
		if !strings.ContainsAny(pattern, "*?") {
			return strings.EqualFold(pattern, a)
		}
		return wire.Match(strings.ToLower(pattern), strings.ToLower(a))
	})
}

func covers(patterns, except []scalar, value string, match func(string, string) bool) bool {
	matches := func(p scalar) bool { return match(string(p), value) }
	if len(except) > 0 {
		return !slices.ContainsFunc(except, matches)
	}
	return slices.ContainsFunc(patterns, matches)
}

func (s statement) holds(r Resource) bool {
	for name, tests := range s.Condition {
		op := parseOperator(name)
		for key, want := range tests {
			if !op.holds(r, key, want) {
				return false
			}
		}
	}
	return true
}

type operator struct {
	compare                                 func(want, got string) bool
	null, negated, ifExists, forAny, forAll bool
}

func parseOperator(name string) (op operator) {
	name, op.forAny = strings.CutPrefix(name, "ForAnyValue:")
	name, op.forAll = strings.CutPrefix(name, "ForAllValues:")
	name, op.ifExists = strings.CutSuffix(name, "IfExists")
	op.negated = strings.Contains(name, "Not")
	switch strings.Replace(name, "Not", "", 1) {
	case "StringEquals":
		op.compare = func(want, got string) bool { return want == got }
	case "StringEqualsIgnoreCase", "Bool":
		op.compare = strings.EqualFold
	case "StringLike", "ArnLike", "ArnEquals":
		op.compare = wire.Match
	case "Null":
		op.null = !op.ifExists
	}
	return op
}

func (op operator) holds(r Resource, key string, want []scalar) bool {
	got, present := "", false
	for k, v := range r.Keys {
		if strings.EqualFold(k, key) {
			got, present = v, true
		}
	}
	switch {
	case op.null:
		return slices.Contains(want, scalar(fmt.Sprint(!present)))
	case !present:
		return op.ifExists || op.forAll || op.negated && !op.forAny
	}
	return covers(want, nil, got, op.compare) != op.negated
}
