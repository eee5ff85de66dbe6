package awssim

import "time"

// Settings are the behaviours of AWS that a test may vary. Start from Defaults.
type Settings struct {
	// NoSweepers leaves the sweepers out of every template, to show what happens without them.
	NoSweepers bool
	// Seed, unless it is zero, fixes the order of all that happens at the same instant, at the cost
	// of a few microseconds of virtual time for each step. It works only under testing/synctest.
	Seed uint64

	// CloudFormation.
	ResourceDelay          time.Duration // the least that creating, updating or deleting a resource takes
	RetryWindow            time.Duration // how long DependencyViolation is retried
	RetryInterval          time.Duration
	RetryBackoff           time.Duration // unless zero, the interval doubles until it is this long
	CancelAfter            time.Duration // until the deletion of a stack whose export is imported is cancelled
	CleanupPause           time.Duration // between the three attempts of an update's cleanup
	LambdaWait             time.Duration // how long deleting a function waits for its ENIs
	StaleStatus            time.Duration // DescribeStacks gives the old status for this long after DeleteStack
	RemovedListedInCleanup bool          // ListStackResources shows removed resources until cleanup has deleted them
	OldTemplateInCleanup   bool          // GetTemplate gives the other template until cleanup ends
	NestedRollbackStatus   bool          // nested stacks show ROLLBACK_IN_PROGRESS while the root's creation rolls back
	StackTagsOnENIs        bool          // an ENI that a template declares has aws:cloudformation:* tags
	ENIsNotFoundByID       bool          // DescribeStackResources does not find an ENI by its physical id
	EventLatency           time.Duration // until a stack's event reaches the rules that a template has deployed

	// Custom resources.
	TopLevelTimeout    bool // ServiceTimeout is at the top level of a request
	GoesOnAfterFailure bool // what a resource depends on is deleted even if the resource fails to be
	PeeringBlocks      bool // a peering connection keeps its VPC from being deleted
	CloudWANListed     bool // an attachment of Cloud WAN, which is one with a Spec.Service, is listed with those of transit gateways
	ServiceProperties  bool // ServiceToken and ServiceTimeout are among ResourceProperties
	Duplicates         int  // extra deliveries of every request, DuplicateGap apart
	DuplicateGap       time.Duration
	Resend             bool          // an unanswered request is sent again after one minute and after two
	ResendNewID        bool          // ... under a new RequestId and ResponseURL
	ResponseReadDelay  time.Duration // a later response replaces the first for this long
	StrictContentType  bool          // S3 refuses a response that has a Content-Type

	// Lambda.
	FunctionTimeout time.Duration // zero means the template's Timeout, or 15 minutes without a template
	Concurrency     int           // invocations at once; zero is no limit
	ChainLimit      int           // the longest chain of invocations
	EnforceRole     bool          // a function from a template has only its role's policies

	// EC2.
	StaleReads            time.Duration // ENIs are listed as they were this long ago
	EmptyPages            bool          // every page of a paginated listing follows an empty one with a token
	PageSize              int           // the most items on any page of any service; zero is the service's limit
	DetachDelay           time.Duration
	GroupLag              time.Duration // a group cannot be deleted for this long after its last ENI left
	EmptyFilterMatchesAll bool
	FilterLimitPerRequest bool // 200 values in all, not in each filter
	SelfReferenceBlocks   bool
	EgressReferenceBlocks bool
	PeerReferenceBlocks   bool // a rule in another VPC blocks the group that it names
	HiddenENIsBlock       bool
	GatewayEndpointBlocks bool
	VPNGatewayBlocks      bool
	InUseCode             string // for deleting an attached ENI
	GroupInUseCode        string
	NotFoundCode          string // for an ENI
	ManagedCode           string // for detaching or changing a service's ENI
	ThrottleStatus        int

	// Owners.
	MaxLife                time.Duration // caps each phase of a kind's default Life; zero is no cap
	GuardDutyDelay         time.Duration // until GuardDuty makes its endpoint again
	FSxRequesterManaged    bool
	EKSRequesterManaged    bool
	DMSNotFound            bool // a listing with nothing in it is ResourceNotFoundFault
	ShortLambdaDescription bool // no uuid, and the function's name without its last part

	// IAM.
	GoneIsUnauthorized   bool // a write to something gone is checked against */*, without condition keys
	DetachChecksInstance bool // detaching a service's ENI also needs permission on an instance

	// Limits.
	Latency            time.Duration // of every call
	EC2Buckets         bool          // EC2's documented token buckets
	CloudFormationRate float64       // calls a second for each action; zero is no limit
	LambdaRate         float64       // calls a second in all, Invoke apart; zero is no limit
}

// Defaults returns AWS as documented or, where it is not, as most often reported.
func Defaults() Settings {
	return Settings{
		ResourceDelay: time.Second, RetryWindow: 15 * time.Minute, RetryInterval: 10 * time.Second,
		CancelAfter: 2 * time.Second, CleanupPause: 3 * time.Minute, LambdaWait: 45 * time.Minute,
		RemovedListedInCleanup: true, StackTagsOnENIs: true, EventLatency: time.Second,
		ServiceProperties: true, CloudWANListed: true, DuplicateGap: time.Second, StrictContentType: true,
		ChainLimit: 16, EnforceRole: true,
		DetachDelay: 5 * time.Second, EmptyFilterMatchesAll: true,
		EgressReferenceBlocks: true, HiddenENIsBlock: true, GatewayEndpointBlocks: true, VPNGatewayBlocks: true,
		InUseCode: "InvalidParameterValue", GroupInUseCode: "DependencyViolation",
		NotFoundCode: "InvalidNetworkInterfaceID.NotFound", ManagedCode: "AuthFailure", ThrottleStatus: 503,
		GuardDutyDelay: time.Minute, DetachChecksInstance: true,
		EC2Buckets: true,
	}
}

// Quick returns settings for a world that runs in real time.
func Quick() Settings {
	s := Defaults()
	s.ResourceDelay, s.RetryInterval, s.DetachDelay = 20*time.Millisecond, 200*time.Millisecond, 200*time.Millisecond
	s.RetryWindow, s.CleanupPause, s.MaxLife, s.GuardDutyDelay = 2*time.Second, 200*time.Millisecond, time.Second, time.Second
	s.LambdaWait = 0
	return s
}

//go:generate go test . -run TestEveryUnverifiedFactIsAmongTheAssumptions -update

// Variant is the other reading of a fact that has not been checked on a real account.
type Variant struct {
	Name  string
	Fact  string // what holds under this variant
	Apply func(*Settings)
}

// SpecificVariants lists the unverified facts that matter only to a scenario made for each.
// Under cloud-wan-unlisted, such an ENI is waited for until TimeoutSeconds. docs/assumptions.md has the effects of most others.
func SpecificVariants() []Variant {
	return []Variant{
		{"goes-on", "CloudFormation deletes what a resource depends on although that resource failed to delete", func(s *Settings) { s.GoesOnAfterFailure = true }},
		{"top-level-timeout", "ServiceTimeout is only at the top level of a request", func(s *Settings) { s.ServiceProperties, s.TopLevelTimeout = false, true }},
		{"peering-blocks", "A peering connection blocks its VPC", func(s *Settings) { s.PeeringBlocks = true }},
		{"enis-not-found", "DescribeStackResources does not find an ENI by its id", func(s *Settings) { s.ENIsNotFoundByID = true }},
		{"late-events", "A stack's event arrives after 5 minutes", func(s *Settings) { s.EventLatency = 5 * time.Minute }},
		{"short-chain", "Lambda drops the ninth invocation of a chain", func(s *Settings) { s.ChainLimit = 8 }},
		{"cloud-wan-unlisted", "Cloud WAN's attachments are not listed with those of transit gateways", func(s *Settings) { s.CloudWANListed = false }},
	}
}

// Variants lists the other unverified facts, so that a test can run any scenario both ways.
//
// The product handles most of them either way. Under these it does less, or later:
//   - retry-backoff, no-lambda-wait: the stack ends later.
//   - stale-status, if it lasted over 20 s, and removed-unlisted, if the stack's tags were missing too: the targets look as if they stay.
//   - no-service-properties: TimeoutSeconds must be set below ServiceTimeout by hand.
//   - egress-reference, hidden-harmless, gateways-harmless: FAILED for something that would not have blocked.
func Variants() []Variant {
	return []Variant{
		{"no-retry", "CloudFormation does not retry DependencyViolation", func(s *Settings) { s.RetryWindow = 0 }},
		{"long-retry", "CloudFormation retries DependencyViolation for 30 minutes", func(s *Settings) { s.RetryWindow = 30 * time.Minute }},
		{"retry-backoff", "CloudFormation's retries of DependencyViolation back off to one a minute", func(s *Settings) { s.RetryBackoff = time.Minute }},
		{"no-lambda-wait", "CloudFormation does not wait for a function's ENIs", func(s *Settings) { s.LambdaWait = 0 }},
		{"stale-status", "A stack shows its old status for 3 s after DeleteStack", func(s *Settings) { s.StaleStatus = 3 * time.Second }},
		{"removed-unlisted", "Removed resources are not listed during cleanup", func(s *Settings) { s.RemovedListedInCleanup = false }},
		{"old-template", "GetTemplate gives the outgoing template during cleanup", func(s *Settings) { s.OldTemplateInCleanup = true }},
		{"nested-rollback", "Nested stacks show ROLLBACK_IN_PROGRESS when the root's creation rolls back", func(s *Settings) { s.NestedRollbackStatus = true }},
		{"untagged-enis", "A template's ENIs have no aws:cloudformation tags", func(s *Settings) { s.StackTagsOnENIs = false }},
		{"no-service-properties", "ResourceProperties lacks ServiceToken and ServiceTimeout", func(s *Settings) { s.ServiceProperties = false }},
		{"duplicates", "Every request is delivered twice", func(s *Settings) { s.Duplicates = 1 }},
		{"resend", "An unanswered request is sent three times", func(s *Settings) { s.Resend = true }},
		{"resend-new-id", "An unanswered request is sent three times, under new ids", func(s *Settings) { s.Resend, s.ResendNewID = true, true }},
		{"last-response-wins", "A second response within 2 s replaces the first", func(s *Settings) { s.ResponseReadDelay = 2 * time.Second }},
		{"any-content-type", "S3 accepts a response with a Content-Type", func(s *Settings) { s.StrictContentType = false }},
		{"empty-filter", "A filter without values matches nothing", func(s *Settings) { s.EmptyFilterMatchesAll = false }},
		{"filter-limit", "A request may hold 200 filter values in all", func(s *Settings) { s.FilterLimitPerRequest = true }},
		{"group-lag", "A group stays in use for 15 s after its last ENI", func(s *Settings) { s.GroupLag = 15 * time.Second }},
		{"self-reference", "A group's rule that names itself blocks it", func(s *Settings) { s.SelfReferenceBlocks = true }},
		{"egress-reference", "An egress rule does not block the group it names", func(s *Settings) { s.EgressReferenceBlocks = false }},
		{"peer-reference", "A rule in a peer VPC blocks the group it names", func(s *Settings) { s.PeerReferenceBlocks = true }},
		{"hidden-harmless", "Hidden ENIs block nothing", func(s *Settings) { s.HiddenENIsBlock = false }},
		{"gateways-harmless", "Gateway endpoints and VPN gateways do not block a VPC", func(s *Settings) { s.GatewayEndpointBlocks, s.VPNGatewayBlocks = false, false }},
		{"other-codes", "EC2 uses its other documented error codes, and throttles with HTTP 400", func(s *Settings) {
			s.InUseCode, s.GroupInUseCode = "InvalidNetworkInterface.InUse", "InvalidGroup.InUse"
			s.NotFoundCode, s.ManagedCode, s.ThrottleStatus = "InvalidNetworkInterface.NotFound", "OperationNotPermitted", 400
		}},
		{"managed-flags", "FSx's and EKS's ENIs are requester-managed", func(s *Settings) { s.FSxRequesterManaged, s.EKSRequesterManaged = true, true }},
		{"dms-not-found", "A listing of DMS with nothing in it is ResourceNotFoundFault", func(s *Settings) { s.DMSNotFound = true }},
		{"short-lambda-description", "A Lambda ENI's description has a shortened name and no uuid", func(s *Settings) { s.ShortLambdaDescription = true }},
		{"gone-unauthorized", "Under a scoped policy, a write to something gone is UnauthorizedOperation", func(s *Settings) { s.GoneIsUnauthorized = true }},
		{"detach-without-instance", "Detaching a service's ENI needs no permission on an instance", func(s *Settings) { s.DetachChecksInstance = false }},
	}
}
