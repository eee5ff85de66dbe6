package worlds

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
)

// plan is a world as plain data. Numbers that refer to subnets, groups or
// workloads wrap around, so a plan stays valid while it is shrunk.
type plan struct {
	Op     op
	Change change // for an update

	ImportedVPC bool
	NestedNet   bool // the VPC, subnets and gateway are in the nested stack Net
	Gateway     bool
	Subnets     []part
	Groups      []part
	Rules       []rule // resources of the stack
	Workloads   []workload
	App         order // of the nested stack App, against the root's first sweeper
	RetainedApp bool
	Sweepers    []sweeper
	AlsoDelete  []string
	Outside     []outsider

	Variants        []string
	Latency         time.Duration
	FunctionTimeout time.Duration
	PageSize        int
	EmptyPages      bool
	LooksOnCreate   bool // otherwise Create and Update are denied their reads, which saves time
	Faults          []fault
}

// op is why the sweeper gets a Delete.
type op string

const (
	opDelete         op = "delete"
	opRetry          op = "retry" // a delete; if it fails, the blockers are removed and it is tried again
	opExpress        op = "express delete"
	opCreateRollback op = "create rollback"
	opCleanup        op = "update cleanup"
	opUpdateRollback op = "update rollback"
	opSweeperRemoved op = "sweeper removed"
)

func (o op) updates() bool { return o == opCleanup || o == opUpdateRollback || o == opSweeperRemoved }

// change is what an update takes away, or adds and then rolls back.
type change string

const (
	dropGroup    change = "drop the first group"
	replaceGroup change = "replace the first group"
	dropApp      change = "drop App"
)

// order is when a workload is deleted.
type order string

const (
	beside order = ""
	before order = "before the sweeper"
	after  order = "after the sweeper"
)

func (o order) rank() int { return map[order]int{after: -1, before: 1}[o] }

// part is a subnet or a group.
type part struct{ Imported, Retained, InApp, Keep bool }

type rule struct{ Group, Peer int }

// place is where an owner or an interface lies.
type place struct{ Subnets, Groups []int }

// owner is a kind of owner with its quirks.
type owner struct {
	Kind                                   awssim.Kind
	Life                                   awssim.Life
	Count, Spares, CNI                     int
	KeepPrimary, Public, ElasticIP, Hidden bool
	Version                                bool // a function has a published version
}

type workload struct {
	owner // without a Kind, an interface that the template declares
	place
	Order                        order
	Needs                        int // 1 for the first workload, and so on; 0 for none
	InApp, Retained, Fails, Keep bool
	Role                         bool // a function's role is deleted straight after it
}

type sweeper struct {
	In                                        string // "", "App" or "Net"
	Only                                      *place // nil is every subnet and group
	VPC, AssumeDeleted                        bool
	ContinueOnBlocked, ContinueOnTimeout, Dry bool
	Timeout                                   time.Duration
}

// sort is a sort of thing that no template of the stack lists.
type sort string

const (
	leak        sort = "leak" // interfaces of an owner that is gone
	leaving     sort = "deleting owner"
	live        sort = "live owner"
	departing   sort = "live owner, deleted meanwhile"
	oldVersion  sort = "old version"
	spare       sort = "spare"
	strayGroup  sort = "group"
	strayRule   sort = "rule"
	fixture     sort = "fixture"
	guardDuty   sort = "GuardDuty"
	k8sBalancer sort = "Kubernetes balancer"
	studioHome  sort = "SageMaker home"
)

type outsider struct {
	Sort sort
	owner
	place
	What                              string // which fixture, or whose balancer
	Keep, InStack, OtherAccount, Flip bool
	After                             time.Duration
}

func (p plan) String() string {
	var b strings.Builder
	v := reflect.ValueOf(p)
	for i := range v.NumField() {
		name, field := v.Type().Field(i).Name, v.Field(i)
		if field.Kind() != reflect.Slice || field.Type().Elem().Kind() != reflect.Struct {
			b.WriteString(strings.Replace(labelled(name, field, "\n"), "=", " ", 1))
			continue
		}
		for j := range field.Len() {
			fmt.Fprintf(&b, "%s[%d] %s\n", name, j, show(field.Index(j)))
		}
	}
	return b.String()
}

func labelled(name string, v reflect.Value, end string) string {
	switch {
	case v.IsZero() || v.Kind() == reflect.Slice && v.Len() == 0:
		return ""
	case v.Kind() == reflect.Bool:
		return name + end
	case name == "owner" || name == "place":
		return show(v) + end
	case reflect.Indirect(v).Kind() == reflect.Struct:
		return name + "={" + show(reflect.Indirect(v)) + "}" + end
	}
	return name + "=" + show(v) + end
}

// show prints a value without its zero fields.
func show(v reflect.Value) string {
	switch {
	case v.Type() == reflect.TypeFor[time.Duration]():
		return time.Duration(v.Int()).String()
	case v.Type() == reflect.TypeFor[awssim.Fate]():
		return [...]string{"Vanish", "StayAvailable", "StayAttached"}[v.Int()]
	case v.Kind() == reflect.Struct:
		var fields string
		for i := range v.NumField() {
			fields += labelled(v.Type().Field(i).Name, v.Field(i), " ")
		}
		return strings.TrimSpace(fields)
	}
	return fmt.Sprint(v)
}
