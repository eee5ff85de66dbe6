package stack

import (
	"slices"
	"strings"
	"time"
)

// Tree is a root stack and those nested in it, as far as they have been read.
// A nil Tree has no stack and no resource. It is not safe for concurrent use.
type Tree struct {
	Stacks []*Stack  // parents before children
	Self   *Resource // the sweeper that is asking, if one is
	// AssumedDeleted counts as being deleted whatever its status, because a person named it.
	AssumedDeleted *Stack
	Began          time.Time // when the current operation began
	Read           time.Time
	// Retried says that an earlier deletion failed, so that this one may have been given resources to retain,
	// and that it does not have a NothingRetained token.
	Retried bool

	resources []*Resource
	byID      map[string]*Stack
	byName    map[string][]*Resource
	nested    map[*Resource]*Stack
	order     *order
	provider  map[*Resource]bool
}

// NewTree indexes the stacks, which come parents first.
func NewTree(stacks []*Stack) *Tree {
	t := &Tree{Stacks: stacks, byID: map[string]*Stack{}, byName: map[string][]*Resource{}, nested: map[*Resource]*Stack{}}
	for _, s := range stacks {
		t.byID[s.ID] = s
		if s.ParentResource != nil {
			t.nested[s.ParentResource] = s
		}
		for _, r := range s.Resources {
			r.Stack = s
			t.resources = append(t.resources, r)
			if r.Physical == "" {
				continue
			}
			t.byName[r.Physical] = append(t.byName[r.Physical], r)
			// A stack may know by ARN what an ENI's description gives by name or id.
			if strings.HasPrefix(r.Physical, "arn:") {
				last := r.Physical[strings.LastIndexAny(r.Physical, ":/")+1:]
				t.byName[last] = append(t.byName[last], r)
			}
		}
	}
	return t
}

// Root returns the outermost stack.
func (t *Tree) Root() *Stack { return t.Stacks[0] }

// Running reports whether CloudFormation is at work in any stack of the tree.
func (t *Tree) Running() bool {
	return t != nil && slices.ContainsFunc(t.Stacks, func(s *Stack) bool { return s.Status.Running() })
}

// Stack returns the stack with that id, or nil.
func (t *Tree) Stack(id string) *Stack {
	if t == nil {
		return nil
	}
	return t.byID[id]
}

// Nested returns the stack that a resource stands for, or nil.
func (t *Tree) Nested(r *Resource) *Stack { return t.nested[r] }

// Resources returns every resource of every stack. The caller must not change the slice.
func (t *Tree) Resources() []*Resource {
	if t == nil {
		return nil
	}
	return t.resources
}

// Unread returns the nested stacks whose resources have not been read.
func (t *Tree) Unread() []*Resource {
	var unread []*Resource
	for _, r := range t.Resources() {
		if r.Unread {
			unread = append(unread, r)
		}
	}
	return unread
}

// Member returns the resource by which CloudFormation itself manages the EC2 resource
// with this id, or nil. A custom resource that returns the id does not count, because
// it may only have looked the id up, and so proves nothing about a deletion.
func (t *Tree) Member(id string) *Resource {
	return t.find([]string{id}, func(r *Resource) bool {
		return strings.HasPrefix(r.Type, "AWS::EC2::") && !r.Is("AWS::EC2::VPCDHCPOptionsAssociation") // which has its VPC's id
	})
}

// Listing returns the resource whose physical id is this EC2 id, a custom resource included, or nil.
func (t *Tree) Listing(id string) *Resource {
	if r := t.Member(id); r != nil {
		return r
	}
	return t.find([]string{id}, (*Resource).Custom)
}

// Owner returns the resource that goes by one of the names, or nil. Names are not
// unique across services, so it must be of one of the types or a custom resource.
func (t *Tree) Owner(names, types []string) *Resource {
	if r := t.find(names, func(r *Resource) bool { return r.Is(types...) }); r != nil {
		return r
	}
	return t.find(names, (*Resource).Custom)
}

func (t *Tree) find(names []string, accept func(*Resource) bool) *Resource {
	if t == nil {
		return nil
	}
	var deleted *Resource // whose name another resource may have taken over
	for _, name := range names {
		for _, r := range t.byName[name] {
			if accept(r) && !r.Deleted() {
				return r
			} else if accept(r) && deleted == nil {
				deleted = r
			}
		}
	}
	return deleted
}

// Sweeper reports whether r is one of enisweep's own resources.
func (t *Tree) Sweeper(r *Resource) bool {
	return r == t.Self || r.Custom() && strings.HasPrefix(r.Physical, "enisweep-")
}
