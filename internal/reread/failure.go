package reread

import (
	"slices"
	"time"
)

// Cause is why a read has failed.
type Cause int

// The causes.
const (
	Fault     Cause = iota // AWS has failed, or has not answered
	Throttled              // AWS asks for fewer calls
	Refused                // AWS understood the call, and refused it
	Denied                 // IAM refused it
	Permanent              // the error is a PermanentError
)

// PermanentError is an error that no further read will cure, such as a stack that does not exist.
type PermanentError string

func (e PermanentError) Error() string { return string(e) }

// Failure is a read whose latest attempt has failed.
type Failure struct {
	Cause     Cause
	For       time.Duration // how long it has been failing
	InARow    int
	HasWorked bool // before
}

// Policy says when to give up on one kind of read.
type Policy struct {
	hopeless []Cause
	// onlyIfNeverWorked makes those causes count only for a read that has failed twice and has
	// never worked. Credentials and IAM policies take time to spread, so any other may work again.
	onlyIfNeverWorked bool
	limit             time.Duration // zero for none
}

// Limit is how long a failing read may delay the answer. With the call that is under way and the pause before it, that is two minutes.
const Limit = 90 * time.Second

// The policies.
var (
	// Listing is for the teardown and for what is in its network.
	Listing = Policy{hopeless: []Cause{Denied}, onlyIfNeverWorked: true, limit: Limit}
	// ListingForPerson is the same where somebody is waiting, who should hear of trouble at once.
	ListingForPerson = Policy{hopeless: []Cause{Denied, Refused, Fault}, onlyIfNeverWorked: true, limit: Limit}
	// Owner is for asking a service about an ENI's owner.
	Owner = Policy{hopeless: []Cause{Denied}, limit: Limit}
	// OtherStack is for asking CloudFormation which stack has a resource.
	OtherStack = Policy{hopeless: []Cause{Denied}, limit: time.Minute}
	// StackEvents is for following a deletion to its end.
	StackEvents = Policy{hopeless: []Cause{Denied, Refused}}
)

// Hopeless reports whether there is no reason to expect another attempt to work.
func (p Policy) Hopeless(f Failure) bool {
	neverWorked := !f.HasWorked && f.InARow >= 2
	return f.Cause == Permanent || slices.Contains(p.hopeless, f.Cause) && (neverWorked || !p.onlyIfNeverWorked)
}

// GivesUp reports whether the read is no longer waited for.
func (p Policy) GivesUp(f Failure) bool { return p.Hopeless(f) || p.limit > 0 && f.For >= p.limit }
