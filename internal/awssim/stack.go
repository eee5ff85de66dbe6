package awssim

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/enisweep/enisweep/internal/awssim/template"
)

// SweeperType is the resource type that goes to the function under test.
const SweeperType = "Custom::EniSweeper"

const (
	createInProgress = "CREATE_IN_PROGRESS"
	createComplete   = "CREATE_COMPLETE"
	createFailed     = "CREATE_FAILED"
	deleteInProgress = "DELETE_IN_PROGRESS"
	deleteComplete   = "DELETE_COMPLETE"
	deleteFailed     = "DELETE_FAILED"
	deleteSkipped    = "DELETE_SKIPPED"
	updateInProgress = "UPDATE_IN_PROGRESS"
	updateComplete   = "UPDATE_COMPLETE"
	updateFailed     = "UPDATE_FAILED"
	stackType        = "AWS::CloudFormation::Stack"
)

// StackSpec describes a stack to deploy, or what to update one to.
type StackSpec struct {
	Name       string
	Template   string // JSON or YAML
	Parameters map[string]string
	Tags       Tags
	// Nested holds nested stacks' templates, by logical id or by the last part of TemplateURL.
	Nested map[string]string
	// Behaviours are by logical id. In a nested stack "Child/Logical" is tried first.
	Behaviours      map[string]Behaviour
	Express         bool
	DisableRollback bool
	// DeletedRole is the stack's service role, which no longer exists: DeleteStack must name another.
	DeletedRole string
	// Terraform makes it a configuration of Terraform's, of which CloudFormation knows nothing. See the type of that name.
	Terraform    bool
	NoLambdaWait bool // as when the caller lacks ec2:DescribeNetworkInterfaces
}

// Behaviour is what a template cannot say about a resource.
type Behaviour struct {
	Life *Life
	// Owner adjusts the owner that the resource makes. With a Kind, a resource of any type
	// stands for such an owner, in the subnets and groups that its properties mention.
	Owner *Spec
	// Makes is a resource type that a custom resource makes one of, from the same properties.
	// What it makes has no stack tags, and its id is the custom resource's physical id.
	Makes string
	// EndsAfter makes a custom resource finish deleting at once, while its owner is deleted only
	// this much later, as by a controller. Its physical id does not name the owner.
	EndsAfter time.Duration

	CreateTakes, DeleteTakes time.Duration
	CancelTakes              time.Duration // how long a cancelled creation stays CREATE_IN_PROGRESS
	FailCreate, FailUpdate   bool
	FailDeletes              int  // how many attempts to delete it fail
	Replace                  bool // any change of its properties replaces it
	Sweeper                  bool // it is a sweeper under another Custom:: name
	CancelCreate             bool // a sweeper's creation is cancelled just after the request is sent
}

// Stack is a CloudFormation stack.
type Stack struct {
	Name, ID string

	w            *World
	parent, root *Stack
	path         string    // of logical ids from the root, each with a slash after it
	spec         StackSpec // the root's serves the whole tree
	revision
	outgoing        *revision   // during an update and its cleanup: the template that is being left
	awaitingCleanup []*resource // removed or replaced, and waiting for cleanup
	undo            []func()    // takes back the update in progress

	resources      map[string]*resource
	outputs        map[string]any
	exported       map[string]string // export names by output
	imports        map[string]bool
	status, reason string
	staleStatus    string
	staleUntil     time.Time
	created        time.Time
	updated        time.Time
	deleted        time.Time
	operation      string
	forced         bool
	token          string // the ClientRequestToken of the operation
	cancelCreation chan struct{}
	events         []Event
	idle           chan struct{}
}

// revision is a template with its parameters.
type revision struct {
	body     string
	template *template.Template
	params   map[string]any
	plan     map[string][]string
}

// Event is a stack event.
type Event struct {
	At                             time.Time
	Stack, Logical, Physical, Type string
	Status, Reason                 string
	Token                          string
	seq                            uint64
}

func (e Event) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s %s %s %s %s", e.At.UTC().Format(time.TimeOnly), e.Stack, e.Logical, e.Status, e.Reason))
}

// Deploy creates a stack and waits. It returns an error, with the stack if one was
// made, unless the status is CREATE_COMPLETE.
func (w *World) Deploy(spec StackSpec) (*Stack, error) {
	s, err := w.StartDeploy(spec)
	if err != nil {
		return nil, err
	}
	return s, s.expect(createComplete)
}

// MustDeploy is Deploy for a stack that a scenario takes for granted. It panics on failure.
func (w *World) MustDeploy(spec StackSpec) *Stack {
	s, err := w.Deploy(spec)
	if err != nil {
		panic(err)
	}
	return s
}

// StartDeploy begins to create a stack.
func (w *World) StartDeploy(spec StackSpec) (*Stack, error) {
	defer w.lock()()
	return w.startDeploy(spec)
}

func (w *World) startDeploy(spec StackSpec) (*Stack, error) {
	spec.Name = cmp.Or(spec.Name, fmt.Sprintf("stack%d", len(w.stacks)+1))
	if w.findStack(spec.Name) != nil {
		return nil, fmt.Errorf("stack %s already exists", spec.Name)
	}
	s := w.newStack(spec.Name, nil)
	s.spec = spec
	rev, err := s.prepare(spec.Template, spec.Parameters)
	if err != nil {
		return nil, err
	}
	s.begin(rev)
	s.cancelCreation = make(chan struct{})
	s.start(s.createRoot)
	return s, nil
}

func (w *World) newStack(name string, parent *Stack) *Stack {
	s := &Stack{
		Name: name, ID: arn("cloudformation", "stack/"+name+"/"+w.uuid()), w: w, parent: parent, created: time.Now(),
		resources: map[string]*resource{}, imports: map[string]bool{},
	}
	s.root = s
	if parent != nil {
		s.root = parent.root
	}
	return s
}

// findStack finds a stack by id or, unless it is deleted, by name.
func (w *World) findStack(name string) *Stack {
	for _, s := range w.stacks {
		if s.ID == name || s.Name == name && s.status != deleteComplete {
			return s
		}
	}
	return nil
}

// prepare checks a template and works out its dependency graph.
func (s *Stack) prepare(body string, given map[string]string) (revision, error) {
	t, err := template.Parse(body)
	if err != nil {
		return revision{}, err
	}
	rev := revision{body: body, template: t, params: map[string]any{
		"AWS::AccountId": Account, "AWS::Region": Region, "AWS::Partition": "aws", "AWS::URLSuffix": "amazonaws.com",
		"AWS::StackName": s.Name, "AWS::StackId": s.ID, "AWS::NotificationARNs": []any{},
	}}
	for name := range given {
		if _, ok := t.Parameters[name]; !ok {
			return rev, fmt.Errorf("parameter %s does not exist in the template", name)
		}
	}
	for name, p := range t.Parameters {
		value, ok := given[name]
		if !ok && p.Default != nil {
			value, ok = *p.Default, true
		}
		if strings.HasPrefix(p.Type, "AWS::SSM::Parameter::Value") {
			// Others, such as an image's id, play no part in the simulation.
			value = cmp.Or(s.w.ssm[value], value)
		}
		if !ok {
			return rev, fmt.Errorf("parameter %s must have a value", name)
		}
		rev.params[name] = value
		if strings.Contains(p.Type, "List") {
			rev.params[name] = template.List(each(strings.Split(value, ","), strings.TrimSpace))
		}
	}
	if rev.plan, err = t.Plan(s.env(rev)); err != nil {
		return rev, err
	}
	maps.DeleteFunc(rev.plan, func(name string, _ []string) bool {
		return s.w.set.NoSweepers && (t.Resources[name].Type == SweeperType || s.behaviour(name).Sweeper)
	})
	return rev, nil
}

func (s *Stack) env(rev revision) template.Env {
	return template.Env{
		Values: rev.params,
		Resource: func(logical, attribute string) any {
			if r := s.resources[logical]; r != nil {
				return r.attribute(attribute)
			}
			return "" // a sweeper that was left out
		},
		Import: func(name string) (any, bool) {
			s.imports[name] = true
			v, ok := s.w.exports[name]
			return v, ok
		},
	}
}

func (s *Stack) behaviour(logical string) Behaviour {
	if b, ok := s.root.spec.Behaviours[s.path+logical]; ok {
		return b
	}
	return s.root.spec.Behaviours[logical]
}

func (s *Stack) nestedTemplate(r *resource) string {
	nested := s.root.spec.Nested
	body := cmp.Or(nested[s.path+r.logical], nested[r.logical], nested[path.Base(r.text("TemplateURL"))], s.w.object(r.text("TemplateURL")))
	if body == "" {
		reject("neither StackSpec.Nested nor a bucket has a template for %s", r.logical)
	}
	return body
}

func (s *Stack) start(operation func()) {
	idle := make(chan struct{})
	s.idle = idle
	s.w.spawn(func() {
		operation()
		close(idle)
	})
}

// tags returns the stack's tags. A nested stack has its parent's, and those of its resource there.
func (s *Stack) tags() Tags {
	if s.parent == nil {
		return s.spec.Tags
	}
	tags := s.parent.tags().with(nil)
	for _, r := range where(s.parent.all(), func(r *resource) bool { return r.nested == s }) {
		tags = tags.with(r.ownTags())
	}
	return tags
}

func (s *Stack) busy() bool { return strings.HasSuffix(s.status, "IN_PROGRESS") }

func (s *Stack) setStatus(status, reason string) {
	s.status, s.reason = status, reason
	s.event(s.Name, s.ID, stackType, status, reason)
	s.announce()
}

func (s *Stack) event(logical, physical, resourceType, status, reason string) {
	s.w.ids++
	s.events = append(s.events, Event{time.Now(), s.Name, logical, physical, resourceType, status, reason, s.root.token, s.w.ids})
}

// Wait waits for the operation in progress, if there is one, and returns the status.
func (s *Stack) Wait() string {
	defer s.w.lock()()
	if idle := s.root.idle; idle != nil {
		s.w.unlocked(func() {
			select {
			case <-idle:
			case <-s.w.ctx.Done():
			}
		})
	}
	return s.status
}

func (s *Stack) expect(want string) error {
	status := s.Wait()
	if status == want {
		return nil
	}
	return fmt.Errorf("stack %s is %s: %v", s.Name, status, s.Failures())
}

// Status returns the stack's true status.
func (s *Stack) Status() string {
	defer s.w.lock()()
	return s.status
}

// Events returns the events of the stack and of all nested in it, oldest first.
func (s *Stack) Events() []Event {
	defer s.w.lock()()
	var all []Event
	for _, other := range s.w.stacks {
		if other.root == s.root && strings.HasPrefix(other.path, s.path) {
			all = append(all, other.events...)
		}
	}
	slices.SortFunc(all, func(a, b Event) int { return cmp.Compare(a.seq, b.seq) })
	return all
}

// Failures returns the events that report a failure.
func (s *Stack) Failures() []Event {
	return where(s.Events(), func(e Event) bool { return strings.HasSuffix(e.Status, "_FAILED") })
}

// Physical returns a resource's physical id. "Child/Logical" reaches into a nested stack.
func (s *Stack) Physical(logical string) string {
	defer s.w.lock()()
	return s.resource(logical).physical
}

// Undeleted returns the logical ids of the stack's own resources that a retry could retain.
func (s *Stack) Undeleted() []string {
	defer s.w.lock()()
	return each(where(s.sorted(), func(r *resource) bool { return r.status != deleteComplete }), func(r *resource) string { return r.logical })
}

// Owner returns the owner that a resource made, or nil.
func (s *Stack) Owner(logical string) *Owner {
	defer s.w.lock()()
	return s.resource(logical).owner
}

// Nested returns the stack that a resource made, or nil.
func (s *Stack) Nested(logical string) *Stack {
	defer s.w.lock()()
	return s.resource(logical).nested
}

// Output returns an output's value.
func (s *Stack) Output(name string) string {
	defer s.w.lock()()
	return first(template.Strings(s.outputs[name]))
}

func (s *Stack) resource(logical string) *resource {
	head, rest, deeper := strings.Cut(logical, "/")
	r := s.resources[head]
	if r == nil || deeper && r.nested == nil {
		reject("stack %s has no resource %s", s.Name, logical)
	}
	if deeper {
		return r.nested.resource(rest)
	}
	return r
}

func (s *Stack) sorted() []*resource {
	return each(slices.Sorted(maps.Keys(s.resources)), func(name string) *resource { return s.resources[name] })
}
