package report

// Code says, for programs, why a blocker has its verdict. A code never changes
// its meaning; later releases may add more. Package explain has the words for each.
type Code string

// Whose a blocker is. For an ENI that is in use these describe its owner.
const (
	KeepTag              Code = "keep-tag"
	RetainedByStack      Code = "retained"
	StaysInStack         Code = "stays-in-stack"
	FailedToDelete       Code = "failed-to-delete"
	PolicyUnknown        Code = "deletion-policy-unknown"
	StackWillDelete      Code = "stack-will-delete"
	BeingDeleted         Code = "being-deleted"
	OutlivesResource     Code = "outlives-stack-resource"
	LeftByStack          Code = "left-by-stack"
	OtherStack           Code = "other-stack"
	OtherStackDeleting   Code = "other-stack-deleting"
	RetainedByOtherStack Code = "retained-by-other-stack"
	NotInStack           Code = "not-in-stack"
	StackUnknown         Code = "stack-unknown"
	StackPending         Code = "stack-lookup-pending"
	OtherAccount         Code = "other-account"
)

// An ENI with no owner that is known to exist.
const (
	AwaitingRelease      Code = "awaiting-release"
	StillAttached        Code = "still-attached"
	SlowRelease          Code = "slow-release"
	PossibleOwnerDeleted Code = "possible-owner-deleted"
	PossibleOwnerPending Code = "possible-owner-pending"
	OwnerPending         Code = "owner-lookup-pending"
	OwnerUnknown         Code = "owner-unknown"
	LookupDenied         Code = "owner-lookup-denied"
	NotProvenOrphan      Code = "not-proven-orphan"
	UnattachedServiceENI Code = "unattached-service-eni"
	RecentlyAttached     Code = "recently-attached"
	SubnetStays          Code = "subnet-stays"
	HasElasticIP         Code = "elastic-ip"
	GroupsCannotChange   Code = "security-groups-cannot-change"
)

// GuardDuty's endpoint, Kubernetes load balancers and SageMaker mount targets that are not deleted.
const (
	VPCStays           Code = "vpc-stays"
	InstancesRemain    Code = "instances-remain"
	CreatorUnknown     Code = "creator-unknown"
	DeletionProtection Code = "deletion-protection"
	NeedsAlsoDelete    Code = "needs-also-delete"
)

// Security groups, rules and other parts of a VPC that are not removed.
const (
	MayBlock    Code = "may-block"
	GroupInUse  Code = "security-group-in-use"
	ForeignRule Code = "foreign-rule"
)

// The writes. Their conditions are in decide/authorize.go.
const (
	DeleteOrphanENI         Code = "orphan-eni"
	DeleteOrphanWithAddress Code = "orphan-eni-with-elastic-ip"
	DetachOrphanENI         Code = "orphan-eni-attached"
	DeleteOrphanGroup       Code = "orphan-security-group"
	RevokeOrphanRule        Code = "orphan-rule"
	DeleteOrphanTargetGroup Code = "orphan-target-group"

	DeleteUnknownENI        Code = "unknown-eni"
	RemoveGroupsFromENI     Code = "unknown-eni-with-other-groups"
	DeleteUnusedGroup       Code = "unused-security-group"
	RevokeRuleInDeleted     Code = "rule-in-deleted-security-group"
	RevokeRuleInVPC         Code = "rule-in-deleted-vpc"
	RevokeForeignRule       Code = "foreign-rule-also-deleted"
	DeleteGuardDutyEndpoint Code = "guardduty-endpoint"
	DeleteLoadBalancer      Code = "kubernetes-load-balancer"
	DeleteMountTarget       Code = "sagemaker-mount-target"
)

// What became of a write.
const (
	BeingRemoved  Code = "being-removed"
	DetachRefused Code = "detach-refused"
	WriteDenied   Code = "write-denied"
	WriteRefused  Code = "write-refused"
	ProtectedVPC  Code = "protected-vpc"
)
