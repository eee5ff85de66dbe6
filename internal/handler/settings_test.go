package handler_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/enisweep/enisweep/internal/handler"
	"github.com/enisweep/enisweep/internal/props"
	"github.com/enisweep/enisweep/internal/source/cfn"
)

func TestSettingsAsPeopleTypeThem(t *testing.T) {
	got, problems := handler.ReadSettings(func(name string) string {
		return map[string]string{
			"ENISWEEP_WATCH": " True", "ENISWEEP_WATCH_STACK_NAMES": "pr-*, eksctl-* ,", "ENISWEEP_WATCH_STACK_TAG": "team name = a=b ",
			"ENISWEEP_PROTECTED_VPC_IDS": "VPC-0A1B2C3D vpc-0a1b2c3e\n", "ENISWEEP_WATCH_ALSO_DELETE": "foreignrules",
		}[name]
	})
	want := handler.Settings{
		Watch: true, ProtectedVPCs: []string{"vpc-0a1b2c3d", "vpc-0a1b2c3e"}, AlsoDelete: []props.Extra{props.ForeignRules},
		Watched: cfn.Watched{Names: []string{"pr-*", "eksctl-*"}, TagKey: "team name", TagValue: "a=b"},
	}
	if !reflect.DeepEqual(got, want) || len(problems) > 0 {
		t.Errorf("got %+v, %v", got, problems)
	}
}

func TestAMistakeInASettingNeverAllowsMore(t *testing.T) {
	readOnly, unwatched := func(s handler.Settings) bool { return s.ReadOnly }, func(s handler.Settings) bool { return !s.Watch }
	for variable, safe := range map[string]func(handler.Settings) bool{
		"ENISWEEP_READ_ONLY": readOnly, "ENISWEEP_PROTECTED_VPC_IDS": readOnly,
		"ENISWEEP_WATCH": unwatched, "ENISWEEP_WATCH_STACK_NAMES": unwatched, "ENISWEEP_WATCH_STACK_TAG": unwatched,
		"ENISWEEP_DIRECT_APPLY":      func(s handler.Settings) bool { return !s.DirectApply },
		"ENISWEEP_WATCH_ALSO_DELETE": func(s handler.Settings) bool { return len(s.AlsoDelete) == 0 },
	} {
		env := map[string]string{"ENISWEEP_WATCH": "true", "ENISWEEP_DIRECT_APPLY": "true"}
		env[variable] = "yes_please"
		got, problems := handler.ReadSettings(func(name string) string { return env[name] })
		if !safe(got) || len(problems) != 1 || !strings.Contains(problems[0].Error(), variable+`: "yes_please"`) {
			t.Errorf("%s: got %+v, %v", variable, got, problems)
		}
	}
}

func TestDirectCallsWriteByDefaultUnlessTheFunctionWatches(t *testing.T) {
	for env, want := range map[[2]string]bool{{"", ""}: true, {"true", ""}: false, {"true", "true"}: true, {"", "false"}: false} {
		got, _ := handler.ReadSettings(func(name string) string {
			return map[string]string{"ENISWEEP_WATCH": env[0], "ENISWEEP_DIRECT_APPLY": env[1]}[name]
		})
		if got.DirectApply != want {
			t.Errorf("with ENISWEEP_WATCH and ENISWEEP_DIRECT_APPLY at %q, DirectApply is %v", env, got.DirectApply)
		}
	}
}
