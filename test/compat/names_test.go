package compat

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/enisweep/enisweep/internal/report"
)

// fieldsOf returns the path of every field in a JSON value, such as blockers.owner.id.
func fieldsOf(value any, prefix string) (paths []string) {
	switch value := value.(type) {
	case object:
		for name, field := range value {
			paths = append(append(paths, prefix+name), fieldsOf(field, prefix+name+".")...)
		}
	case []any:
		for _, item := range value {
			paths = append(paths, fieldsOf(item, prefix)...)
		}
	}
	return paths
}

func TestTheReportKeepsItsDocumentedFields(t *testing.T) {
	encoded, err := json.Marshal(report.Report{
		Message: "m", Omitted: 1, Errors: []string{"e"}, Answer: &report.Answer{Reason: "r"},
		Targets: []report.Target{{Stack: "s"}}, Blockers: []report.Blocker{{WaitsFor: []string{"w"}}}, Actions: []report.Action{{Detail: "d"}},
	})
	var decoded any
	if err == nil {
		err = json.Unmarshal(encoded, &decoded)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, field := range strings.Fields(`status message omitted errors answer.status answer.reason answer.physicalResourceId
		targets.id targets.depth targets.reason targets.stack actions.action actions.id actions.result actions.detail
		blockers.id blockers.kind blockers.targets blockers.verdict blockers.code blockers.reason blockers.fix blockers.waitsFor
		blockers.owner.service blockers.owner.id blockers.owner.state`) {
		if !slices.Contains(fieldsOf(decoded, ""), field) {
			t.Errorf("%s is not in %s", field, encoded)
		}
	}
}

// Alarms name a metric by its namespace, its name and its dimensions.
func TestMetricsKeepTheirNames(t *testing.T) {
	inWorld(t, func(w *world) {
		stack := w.MustDeploy(network(sweeper))
		orphan(w)
		stack.Delete()
		for _, part := range []string{
			`"Namespace":"enisweep"`, `"Dimensions":[[]]`, `{"Name":"SecondsWaited","Unit":"Seconds"}`, `"Removed":1`,
			`{"Name":"Removed","Unit":"Count"}`, `{"Name":"Blocked","Unit":"Count"}`, `{"Name":"Skipped","Unit":"Count"}`, `{"Name":"CouldNotSee","Unit":"Count"}`,
		} {
			if !strings.Contains(w.log.String(), part) {
				w.t.Errorf("the log lacks %s:\n%s", part, &w.log)
			}
		}
	})
}
